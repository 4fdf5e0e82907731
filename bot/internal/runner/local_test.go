package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const patience = time.Minute

func change(t *testing.T, request Request) Result {
	t.Helper()
	request.Mode = Change
	if request.Timeout == 0 {
		request.Timeout = patience
	}
	result, err := (&Local{}).Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// gone also counts a zombie, since a container's first process may reap nothing.
func gone(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

func TestRunsInBashWithDirectoryAndInput(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	result := change(t, Request{Script: `pwd; echo {a,b} >&2; cat; echo $X >/dev/stderr; exit 3`, Dir: dir, Stdin: []byte("in\n"), Env: []string{"X=y"}})
	if want := dir + "\na b\nin\ny\n"; result.Output.String() != want || result.ExitCode != 3 {
		t.Errorf("got %+v, want %q", result, want)
	}
	result = change(t, Request{Script: `echo out; echo err >&2; kill -TERM $$`, SplitStderr: true, Stdin: make([]byte, 1<<20)})
	if result.Output.Head != "out\n" || result.Stderr.Head != "err\n" || result.ExitCode != 143 {
		t.Errorf("got %+v", result)
	}
}

func TestEnvironmentIsCleanAndHasNoTerminal(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/rc", []byte("echo leaked"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GEMINI_API_KEY", "leaked")
	t.Setenv("BASH_ENV", dir+"/rc")
	t.Setenv("https_proxy", "http://me:leaked@proxy.invalid")
	t.Setenv("PATH", "leaked:"+os.Getenv("PATH"))
	text := change(t, Request{Script: `env; (: </dev/tty) 2>/dev/null && echo leaked; read x || echo no input`}).Output.String()
	if strings.Contains(text, "leaked") || !strings.Contains(text, "PAGER=cat") || !strings.Contains(text, "no input") {
		t.Error(text)
	}
}

func TestBadRequestsAreExplained(t *testing.T) {
	t.Parallel()
	for want, request := range map[string]Request{
		"does not exist": {Dir: filepath.Join(t.TempDir(), "none")},
		"is a file":      {Dir: os.DevNull},
		"NUL":            {Script: "echo \x00"},
		"KiB long":       {Script: strings.Repeat("#", 200<<10)},
		"cannot name":    {Mode: Detached, Job: "a/../../b"},
	} {
		if _, err := (&Local{JobsDir: t.TempDir()}).Run(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCancelKillsEveryProcess(t *testing.T) {
	t.Parallel()
	script := `trap '' TERM; sleep 120 & echo $!; wait`
	if runtime.GOOS == "linux" {
		script = "set -m; " + script // The child gets a group of its own, as under timeout.
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := (&Local{}).Run(ctx, Request{Script: script, Mode: Change, Timeout: patience, Live: func(Output) { cancel() }})
	child, _ := strconv.Atoi(strings.TrimSpace(result.Output.Head))
	if !errors.Is(err, context.Canceled) || child == 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
	eventually(t, "the child's end", func() bool { return gone(child) })
}

func TestTimeLimit(t *testing.T) {
	t.Parallel()
	result := change(t, Request{Script: "sleep 120", Timeout: 50 * time.Millisecond})
	if !result.TimedOut || result.ExitCode != 137 || !strings.Contains(result.Notes[0], "50ms") {
		t.Errorf("got %+v", result)
	}
}

func TestDaemonNeitherBlocksNorDies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	result := change(t, Request{Dir: dir, Script: `
		(until [ -e go ] || [ $SECONDS -gt 100 ]; do sleep 0.05; done; seq 100000 && touch survived) &
		seq 5000`})
	if result.TimedOut || !strings.HasSuffix(result.Output.String(), "\n5000\n") {
		t.Fatalf("got %+v", result)
	}
	change(t, Request{Dir: dir, Script: "touch go"})
	eventually(t, "the daemon's later output", func() bool { return exists(dir + "/survived") })
}

func TestLiveOutputHoldsBackHalfALine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var first string
	change(t, Request{Dir: dir, Script: `printf 'one\npassword=hal'; until [ -e seen ]; do sleep 0.05; done`, Live: func(o Output) {
		first = o.String()
		_ = os.WriteFile(dir+"/seen", nil, 0o600)
	}})
	if first != "one\n" {
		t.Errorf("got %q", first)
	}
}

func TestAGigabyteOfOutputTakesLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	output := change(t, Request{Script: "echo first; head -c 1000000000 /dev/zero; echo; echo last", Timeout: 5 * patience}).Output
	runtime.ReadMemStats(&after)
	if size := output.Omitted + int64(len(output.Head)+len(output.Tail)); size != 1_000_000_012 ||
		!strings.HasPrefix(output.Head, "first\n") || !strings.HasSuffix(output.Tail, "last\n") {
		t.Errorf("%d bytes accounted for, or an end is missing", size)
	}
	allocated := after.TotalAlloc - before.TotalAlloc
	t.Logf("allocated %d KiB", allocated>>10)
	if allocated > 20<<20 {
		t.Error("that is over 20 MiB")
	}
}
