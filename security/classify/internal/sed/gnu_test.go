package sed

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// With --sandbox, GNU sed rejects a script that would run, read or write
// anything, before it does so. That makes it an independent judge.
func TestGNUSedFindsNoFurtherEffects(t *testing.T) {
	if exec.Command("sed", "--sandbox", "-n", "p").Run() != nil {
		t.Skip("needs GNU sed")
	}
	fragments := rapid.SampledFrom([]string{
		"s/", "s/a/b/", "y/", "/", "/", "[", "]", "[^", "[:alpha:]", `\`, "\n", ";", " ", "e", ";e", "\ne", "w f", "a", "i\\\n", "b", ":", "#", "{", "}", "p", "1", ",", "!",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			script := strings.Join(rapid.SliceOfN(fragments, 1, 8).Draw(t, "fragments"), "")
			commands, err := Parse(script)
			if err != nil || slices.ContainsFunc(commands, func(c Command) bool { return c.Runs() || c.File != "" || strings.IndexByte("rRwW", c.Name) >= 0 }) {
				continue
			}
			cmd := exec.Command("sed", "--sandbox", "-n", "-e", script)
			cmd.Env = []string{"LC_ALL=C"}
			if out, _ := cmd.CombinedOutput(); strings.Contains(string(out), "sandbox") {
				t.Fatalf("%q: %s", script, out)
			}
		}
	})
}

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
