package classify

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// standIns are programs that the classifier calls safe, and "frobnicate", which
// it does not. Here all of them only record how they were called.
const standIns = "uptime id uname df frobnicate"

// recorder runs scripts in real bash, with nothing on PATH but the stand-ins and
// a few real wrappers.
type recorder struct{ bash, bin, dir, log string }

func newRecorder(t *testing.T) recorder {
	r := recorder{bin: t.TempDir(), dir: t.TempDir(), log: filepath.Join(t.TempDir(), "calls")}
	for _, name := range []string{"bash", "env", "nice"} {
		program, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(program, filepath.Join(r.bin, name)))
	}
	r.bash = filepath.Join(r.bin, "bash")
	// Each call has a file of its own, as pipelines run side by side.
	script := fmt.Sprintf("#!/bin/sh\nprintf '%%s\\0' \"${0##*/}\" \"$@\" > %s.$$\n[ \"${0##*/}\" != id ]\n", quote(r.log))
	for name := range strings.FieldsSeq(standIns) {
		must(t, os.WriteFile(filepath.Join(r.bin, name), []byte(script), 0o755))
	}
	for _, name := range []string{"a", "ab", "b c", ".hidden", "frobnicate"} {
		must(t, os.WriteFile(filepath.Join(r.dir, name), nil, 0o644))
	}
	return r
}

func (r recorder) run(script string) (calls [][]string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.bash, "--noprofile", "--norc", "-c", script)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + r.bin, "HOME=" + r.dir}
	_, _ = cmd.CombinedOutput() // waits for background jobs too; scripts may fail
	logs, _ := filepath.Glob(r.log + ".*")
	for _, log := range logs {
		data, _ := os.ReadFile(log)
		calls = append(calls, strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"))
		os.Remove(log)
	}
	return calls
}

// compare runs a script if it is safe. The classifier saw a call, with its very
// arguments, if a rule that forbids that call makes the script forbidden.
func (r recorder) compare(t *rapid.T, script string) (calls int) {
	facts := Facts{Dir: r.dir, Home: r.dir}
	if Command(script, facts).Verdict != Safe {
		return 0
	}
	for _, argv := range r.run(script) {
		calls++
		if mentions(script, "$$ $# $\\\n") {
			argv = argv[:1] // the classifier only guesses these values
		}
		words := make([]string, len(argv))
		for i, arg := range argv {
			words[i] = quote(arg)
		}
		facts.Rules = []Rule{{Prefix: strings.Join(words, " "), Verdict: Forbidden}}
		if Command(script, facts).Verdict != Forbidden {
			t.Fatalf("in %q, bash started %q, which the classifier did not see", script, argv)
		}
	}
	return calls
}

func generatedWord(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		"a", "b", "'a b'", `"$v"`, "$v", `"$w"x`, `\;`, `\ `, "''", "{a,b}", "{1..3}", "{,x}", "{a}", "a*", "?", "[ab]", "[!a]*", `"*"`, `\*`, ".h*",
		"~/", "=", ",", "a#", `"\a\"\$"`, `'\'`, "\\\n", "';frobnicate'", `"'"`, "$HOME", "{a,{b,c}}",
	})
	return strings.Join(rapid.SliceOfN(pieces, 1, 3).Draw(t, "word"), "")
}

func generatedScript(t *rapid.T, depth int) string {
	if depth == 0 {
		name := disguised(t, rapid.SampledFrom([]string{"uptime", "id", "uname", "df"}).Draw(t, "program"))
		return rapid.SampledFrom([]string{"", "", "env ", "nice -n 1 ", "command ", "LANG=C "}).Draw(t, "wrapper") + name + " " + generatedWord(t) + " " + generatedWord(t)
	}
	a, b := generatedScript(t, depth-1), generatedScript(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
	return rapid.SampledFrom([]string{
		a + "; " + b, a + " && " + b, a + " || " + b, a + " | " + b, a + " & " + b, a + "\n" + b, "( " + a + " ); " + b, "{ " + a + "; } 2>/dev/null; " + b,
		"if " + a + "; then v=yes; else v=no; fi; " + b, "for v in x 'y z' a*; do " + a + " && break; done; " + b, a + " && v='1  2'; " + b,
		"( v=inner; " + a + " ); " + b, "w=$v$v; " + a, "case a in b) " + a + ";; *) " + b + ";; esac", "bash -c " + quote("v=; w=sub; "+a),
		a + " # ; frobnicate\n" + b, "df <<'E'\nfrobnicate\nE\n" + a,
	}).Draw(t, "shape")
}

func TestBashStartsNothingUnseen(t *testing.T) {
	r, calls := newRecorder(t), 0
	rapid.Check(t, func(t *rapid.T) {
		calls += r.compare(t, "v='p *b'; w=; "+generatedScript(t, rapid.IntRange(0, 2).Draw(t, "depth")))
	})
	if t.Logf("%d calls compared", calls); calls < 100 {
		t.Error("too few scripts were safe to show anything")
	}
}

// Fragments in any order look for text that the parser takes as data and bash as code.
func TestBashReadsOddTextAsTheParserDoes(t *testing.T) {
	r, calls := newRecorder(t), 0
	fragments := rapid.SampledFrom([]string{
		" ", " ", "\n", "\n", ";", "frobnicate", "\nfrobnicate\n", ";frobnicate ", "df ", "a", "E", "\nE\n", "'", `"`, `\`, "\\\n", "#", " #", "$", "`", "(", ")",
		"{", "}", ",", "<<E", "<<-E", "<<'E'", `<<E""`, `<<\E`, "<<<", "\t", "&", "|", "!", "[", "]", "=", "é", "\u00a0",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			calls += r.compare(t, "uptime "+strings.Join(rapid.SliceOfN(fragments, 1, 9).Draw(t, "fragments"), ""))
		}
	})
	if t.Logf("%d calls compared", calls); calls < 50 {
		t.Error("too few scripts were safe to show anything")
	}
}
