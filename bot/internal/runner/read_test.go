package runner

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

func TestReadsGoThroughTheSandbox(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	program := filepath.Join(t.TempDir(), sandbox.ProgramName)
	if out, err := exec.Command("go", "build", "-o", program, "../../../security/sandbox/cmd/pipe-sandbox").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	box, err := sandbox.New(sandbox.Config{Program: program})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(dir+"/notes", []byte("kept\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	local := &Local{Sandbox: box}
	read := func(script string, limit time.Duration) Result {
		t.Helper()
		result, err := local.Run(t.Context(), Request{Script: script, Dir: dir, Timeout: limit})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	if result := read("cat no*; grep -q other notes", patience); result.Output.Head != "kept\n" || result.ExitCode != 1 || result.Escalated != nil {
		t.Errorf("got %+v", result)
	}
	if result := read("echo lost > notes", patience); result.Escalated == nil || result.Escalated.Verdict == classify.Safe {
		t.Errorf("a write gave %+v", result)
	}
	if result := read("echo 'Permission denied' | cat; false", patience); box.Status().Full && len(result.Notes) == 0 {
		t.Errorf("no caveat in %+v", result)
	}
	if result := read("sleep 20", 50*time.Millisecond); !result.TimedOut {
		t.Errorf("got %+v", result)
	}

	shell := Shell{Machine: local}
	if out, err := shell.Run(t.Context(), fuse.Script{Text: "cat", Input: []byte("a\n"), Confine: true, Timeout: patience}); out.Text != "a\n" || err != nil {
		t.Errorf("a preview gave %+v, %v", out, err)
	}
	if _, err := shell.Run(t.Context(), fuse.Script{Text: "rm notes", Dir: dir, Confine: true}); err == nil || !strings.Contains(err.Error(), "sandbox stopped") {
		t.Errorf("a preview that deletes gave %v", err)
	}
	if _, err := (&Local{}).Run(t.Context(), Request{Script: "rm notes", Dir: dir}); err == nil {
		t.Error("a read ran without a sandbox")
	}
	if data, _ := os.ReadFile(dir + "/notes"); string(data) != "kept\n" {
		t.Errorf("the file now holds %q", data)
	}
}
