package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/security/classify"
)

func TestCheckExplainsAndRunsNothing(t *testing.T) {
	t.Parallel()
	p, dir := harness.New(t, harness.Options{}), t.TempDir()
	out, _, err := p.Run("", "check", "--dir", dir, "echo a > made && rm -r old")
	harness.Must(t, err)
	for _, want := range []string{"verdict   confirm\n", "reason    delete: ", "part      rm -r old\n", "/made\n", "/old and all beneath it\n"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "made")); err == nil {
		t.Error("the command ran")
	}
	for _, args := range [][]string{{"--json", "df", "-h"}, {"df -h", "--json"}} {
		if out, _, _ := p.Run("", append([]string{"check"}, args...)...); !strings.HasPrefix(out, `{"verdict":"safe","reason":"read"`) {
			t.Errorf("%q gave %s", args, out)
		}
	}
	if _, stderr, err := p.Run("", "check"); err == nil || !strings.Contains(stderr, "give either a command") {
		t.Errorf("without a command: %v, %s", err, stderr)
	}
}

func TestCheckAnswersEveryLineByTheConfiguredRules(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{})
	p.Configure("[security]\nprotected = ['db']\n[security.rules.status]\nprefix = 'shopctl status'\nverdict = 'safe'\n")
	input := strings.Join([]string{
		`{"command": "shopctl status", "note": 1}`, `{"command": "systemctl restart db"}`, `not JSON`, ``, `{"command": 1}`,
		`{"command": "` + strings.Repeat("(", 3<<20) + `"}`, `{"command": "systemctl restart web"}`,
	}, "\n")
	out, _, err := p.Run(input, "check", "--jsonl")
	harness.Must(t, err)
	var got []classify.Reason
	for line := range strings.Lines(out) {
		var result classify.Result
		harness.Must(t, json.Unmarshal([]byte(line), &result))
		got = append(got, result.Reason)
	}
	if want := []classify.Reason{"read", "protected", "unknown", "unknown", "forbidden", "routine"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	p.Configure("[security.rules.backup]\nscript = '/opt/backup'\nverdict = 'routine'\n")
	if _, stderr, err := p.Run("", "check", "ls"); err == nil || !strings.Contains(stderr, "security.rules.backup") || !strings.Contains(stderr, "sha256sum") {
		t.Errorf("an unpinned script gave %v, %s", err, stderr)
	}
}
