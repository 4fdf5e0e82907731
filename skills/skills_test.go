package skills

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/redact"
)

// block is fenced code, with the heading above it.
type block struct{ heading, language, text string }

func blocks(text string) (found []block) {
	var heading string
	for i, part := range strings.Split(text, "```") {
		if i%2 == 1 {
			language, code, _ := strings.Cut(part, "\n")
			found = append(found, block{heading, language, code})
		} else if at := strings.LastIndex(part, "\n## "); at >= 0 {
			heading, _, _ = strings.Cut(part[at+len("\n## "):], "\n")
		}
	}
	return found
}

// Looking and verifying must not cost the person an approval, and no step may
// be forbidden or rely on a substitution.
func TestEveryCommandIsClassified(t *testing.T) {
	files, _ := fs.Glob(Files(), "*/SKILL.md")
	if len(files) < 7 {
		t.Fatalf("only these skills are built in: %v", files)
	}
	facts := classify.Facts{Files: fstest.MapFS{}}
	for _, file := range files {
		content, err := fs.ReadFile(Files(), file)
		if err != nil {
			t.Fatal(err)
		}
		if redact.New().HoldsSecret(string(content)) {
			t.Errorf("%s would reach the model redacted", file)
		}
		reads, changes := 0, 0
		for _, b := range blocks(string(content)) {
			switch b.language {
			case "sh":
			case "bash":
				if result := classify.Command(b.text, facts); result.Verdict == classify.Forbidden {
					t.Errorf("%s: its script is forbidden: %s", file, result.Sentence)
				}
				continue
			case "nginx", "ini", "cron", "sshd_config":
				continue
			default:
				t.Errorf("%s: a block of %q would go unclassified", file, b.language)
			}
			for command := range strings.Lines(b.text) {
				result := classify.Command(command, facts)
				mustRead := b.heading == "Look first" || b.heading == "Verify"
				if result.Verdict == classify.Forbidden || result.Has(classify.ReasonDynamic) || mustRead && result.Verdict != classify.Safe {
					t.Errorf("%s, %s: %q is %s: %s", file, b.heading, command, result.Verdict, result.Sentence)
				}
				if mustRead {
					reads++
				} else if result.Verdict != classify.Safe {
					changes++
				}
			}
		}
		if reads == 0 || changes == 0 {
			t.Errorf("%s has %d reads and %d changes", file, reads, changes)
		}
	}
}
