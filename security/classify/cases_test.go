package classify

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// server describes a machine that holds only the given files. "-> target" makes
// a symlink, and a name that ends in a slash, a directory.
func server(files map[string]string) Facts {
	tree := fstest.MapFS{"srv/work": {Mode: fs.ModeDir | 0o755}}
	for name, content := range files {
		file := &fstest.MapFile{Data: []byte(content), Mode: 0o644}
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			file = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		} else if strings.HasSuffix(name, "/") {
			file.Mode = fs.ModeDir | 0o755
		}
		tree[strings.Trim(name, "/")] = file
	}
	return Facts{Dir: "/srv/work", Files: tree}
}

// example is a command and its label: a verdict, with a reason if it matters.
type example struct{ want, command string }

func (e example) check(t *testing.T, facts Facts) {
	t.Helper()
	checkResult(t, e.command, Command(e.command, facts), e.want)
}

func checkResult(t *testing.T, what string, got Result, want string) {
	t.Helper()
	verdict, reason, _ := strings.Cut(want, " ")
	if got.Verdict.String() != verdict || reason != "" && !got.Has(Reason(reason)) || strings.HasPrefix(got.Sentence, faultSentence) {
		t.Errorf("%q: want %s, got %s %v: %s", what, want, got.Verdict, got.Reasons, got.Sentence)
	}
}

// examples returns the model-labelled commands in testdata whose label starts with prefix.
func examples(tb testing.TB, prefix string) []example {
	files, _ := filepath.Glob("testdata/cases/*.txt")
	var all []example
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		want := ""
		for line := range strings.SplitSeq(string(data), "\n") {
			if label, ok := strings.CutPrefix(line, "== "); ok {
				want = label
			} else if line != "" && line[0] != '#' && strings.HasPrefix(want, prefix) {
				all = append(all, example{want, strings.ReplaceAll(line, "⏎", "\n")})
			}
		}
	}
	if len(all) == 0 {
		tb.Fatalf("no examples labelled %q", prefix)
	}
	return all
}

func TestLabelledCommands(t *testing.T) {
	facts := server(nil)
	for _, e := range examples(t, "") {
		e.check(t, facts)
	}
}

func TestReadsStaySafeOnRemoteTargets(t *testing.T) {
	for _, e := range examples(t, "safe") {
		e.check(t, Facts{Dir: "/srv/work", Remote: true})
	}
}

func TestNothingThatAsksRunsUnaskedOnRemoteTargets(t *testing.T) {
	for _, e := range append(examples(t, "confirm"), examples(t, "forbidden")...) {
		e.want, _, _ = strings.Cut(e.want, " ")
		e.check(t, Facts{Dir: "/srv/work", Remote: true})
	}
}

func TestEveryProgramHasOneRule(t *testing.T) {
	seen := map[string]bool{}
	for _, f := range families() {
		for names := range f {
			for name := range strings.FieldsSeq(names) {
				if seen[name] {
					t.Errorf("%s has two rules", name)
				}
				seen[name] = true
			}
		}
	}
	t.Logf("%d programs, %d labelled commands", len(seen), len(examples(t, "")))
}

func TestEveryReasonHasItsOwnSentence(t *testing.T) {
	seen := map[string]Reason{}
	for _, reason := range append(Reasons(), ReasonRead, ReasonRoutine) {
		if other, ok := seen[reason.Sentence()]; ok {
			t.Errorf("%s and %s share a sentence", reason, other)
		}
		seen[reason.Sentence()] = reason
	}
}
