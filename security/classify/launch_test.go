package classify

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestProgramNamesItsProfile(t *testing.T) {
	for line, want := range map[string]Profile{
		"cat f": ProfileRead, "git log": ProfileRead, "xargs grep a": ProfileRead, "find . -exec cat {} +": ProfileRead,
		"docker exec a ss -p": ProfileQuery, "timeout 5 systemctl status": ProfileQuery, "ls /root/.ssh": ProfileQuery,
		"ss -ltnp": ProfileTrusted, "sudo nginx -t": ProfileTrusted, "findmnt": ProfileTrusted,
	} {
		if result, got := Program(strings.Fields(line), server(nil)); result.Verdict != Safe || got != want {
			t.Errorf("%s: %s in profile %s, want %s", line, result.Verdict, got, want)
		}
	}
}

func TestTheSecondLookFollowsSymlinks(t *testing.T) {
	result, _ := Program([]string{"cat", "hashes"}, furnished())
	checkResult(t, "cat", result, "confirm secret")
	checkResult(t, "<", Redirect("hashes", false, furnished()), "confirm secret")
	checkResult(t, ">", Redirect("app", true, furnished()), "routine")
	checkResult(t, "null", Redirect("/dev/null", true, furnished()), "safe")
	checkResult(t, "tcp", Redirect("/dev/tcp/a/1", false, furnished()), "confirm egress")
}

func TestUnwrap(t *testing.T) {
	for line, want := range map[string]Wrapped{
		"bash -e -o pipefail -c ls a b": {Shell: true, Script: "ls", Flags: []string{"-e", "-o", "pipefail"}, Argv: []string{"a", "b"}},
		"sudo -nu app LANG=C ls -l":     {Argv: []string{"ls", "-l"}, User: "app", Env: []string{"LANG=C"}},
		"sudo -l ls":                    {},
		"bash -n f":                     {},
	} {
		got, ok := Unwrap(strings.Fields(line))
		if diff := cmp.Diff(want, got); diff != "" || ok != (want.Argv != nil) {
			t.Errorf("%s: %v %s", line, ok, diff)
		}
	}
}
