package remote_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/remote"
	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh"
	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh/sshtest"
)

func open(t *testing.T) (*remote.Machine, *sshtest.Server) {
	if runtime.GOOS != "linux" {
		t.Skip("the far side must be Linux")
	}
	t.Parallel()
	home := t.TempDir()
	key, _ := sshtest.NewKey(t, filepath.Join(home, ".ssh", "id_ed25519"))
	server := sshtest.New(t, sshtest.Options{Admits: key.PublicKey(), Banner: "Welcome!\nno newline"})
	config := filepath.Join(home, "config")
	must(t, os.WriteFile(config, []byte("IdentityAgent none\n"), 0o600))
	pool := ssh.NewPool(ssh.Options{Home: home, ConfigFile: config, KnownHosts: filepath.Join(home, "known")})
	t.Cleanup(func() { pool.Close() })
	host, err := pool.Host(ssh.Destination{Host: server.Host, Port: server.Port})
	must(t, err)
	machine, err := remote.Open(t.Context(), host)
	must(t, err)
	if machine.Home != server.Home || !machine.Bash {
		t.Fatalf("the probe found %+v", machine)
	}
	return machine, server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScriptsAndInputArriveUnchanged(t *testing.T) {
	machine, server := open(t)
	var every []byte
	for b := 1; b < 256; b++ {
		every = append(every, byte(b))
	}
	awkward := `\n \\ \0101 \c %s 'x' "$y" ! żółć` + "\n\n"
	for _, bash := range []bool{true, false} {
		machine.Bash = bash
		result, err := machine.Run(t.Context(), runner.Request{
			Script: "printf %s " + runner.Quote(awkward) + ` "$PWD $MINE $PAGER"; echo oops >&2; cat; exit 3`,
			Dir:    server.Home, Env: []string{"MINE=a b"}, Stdin: append(every, 0),
		})
		if want := awkward + server.Home + " a b catoops\n" + string(every) + "\x00"; err != nil || result.Output.String() != want || result.ExitCode != 3 {
			t.Errorf("bash %t: got %q, exit code %d, %v; want %q", bash, result.Output, result.ExitCode, err, want)
		}
	}
	result, err := machine.Run(t.Context(), runner.Request{Script: "echo out; echo err >&2", SplitStderr: true})
	if err != nil || result.Output.Head != "out\n" || result.Stderr.Head != "err\n" {
		t.Errorf("split: %+v, %v", result, err)
	}
	if _, err := machine.Run(t.Context(), runner.Request{Script: "echo", Dir: server.Home + "/none"}); err == nil || !strings.Contains(err.Error(), "cannot be entered") {
		t.Errorf("in a missing directory: %v", err)
	}
}

func TestACutOffCommandIsKilledWithItsChildren(t *testing.T) {
	machine, server := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	// The orphan has lost its parent, and the other ignores TERM.
	const script = `(sleep 100 & echo $! >orphan); (trap '' TERM; exec sleep 100) & echo $! >child; echo started; wait`
	result, err := machine.Run(ctx, runner.Request{Script: script, Dir: server.Home, Timeout: time.Minute, Live: func(runner.Output) { cancel() }})
	if !errors.Is(err, context.Canceled) || result.Output.Head != "started\n" || len(result.Notes) > 0 {
		t.Errorf("got %+v, %v", result, err)
	}
	for _, name := range []string{"orphan", "child"} {
		pid, err := os.ReadFile(filepath.Join(server.Home, name))
		must(t, err)
		if line, _ := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/cmdline"); len(line) > 0 {
			t.Errorf("the %s still runs", name)
		}
	}
	if result, err := machine.Run(t.Context(), runner.Request{Script: "sleep 100", Timeout: 500 * time.Millisecond}); err != nil || !result.TimedOut {
		t.Errorf("at the time limit: %+v, %v", result, err)
	}
}

func TestALostConnectionIsNotASuccess(t *testing.T) {
	machine, server := open(t)
	_, err := machine.Run(t.Context(), runner.Request{Script: "while echo on; do sleep 0.1; done", Timeout: time.Minute, Live: func(runner.Output) { server.Drop() }})
	if err == nil || !strings.Contains(err.Error(), "may have run in part") {
		t.Errorf("got %v", err)
	}
}

func TestADetachedRunOutlivesItsConnection(t *testing.T) {
	machine, server := open(t)
	ctx, cancel := context.WithCancel(t.Context())
	request := runner.Request{
		Script: "cat; for i in {1..600}; do [ -e go ] && break; sleep 0.1; done; echo end; exit 4", Stdin: []byte("start\n"),
		Mode: runner.Detached, Job: "upgrade", Dir: server.Home, Live: func(runner.Output) { cancel() },
	}
	if _, err := machine.Run(ctx, request); !errors.Is(err, context.Canceled) {
		t.Fatalf("the wait ended with %v", err)
	}
	if _, err := machine.Run(t.Context(), request); err == nil {
		t.Error("the job started twice")
	}
	server.Drop()
	must(t, os.WriteFile(filepath.Join(server.Home, "go"), nil, 0o600))
	result, err := machine.Await(t.Context(), runner.Request{Job: "upgrade"})
	if err != nil || result.Output.Head != "start\nend\n" || result.ExitCode != 4 {
		t.Errorf("got %+v, %v", result, err)
	}
	if _, err := machine.Await(t.Context(), runner.Request{Job: "upgrade"}); !errors.Is(err, runner.ErrNoJob) {
		t.Errorf("after its end: %v", err)
	}
	if left, _ := os.ReadDir(server.Home); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestADaemonDoesNotHoldTheAnswerBack(t *testing.T) {
	machine, server := open(t)
	const script = "(for i in {1..600}; do [ -e go ] && break; sleep 0.1; done; touch gone) & echo started"
	result, err := machine.Run(t.Context(), runner.Request{Script: script, Mode: runner.Change, Dir: server.Home, Timeout: 50 * time.Second})
	if err != nil || result.TimedOut || result.Output.Head != "started\n" {
		t.Errorf("got %+v, %v", result, err)
	}
	must(t, os.WriteFile(filepath.Join(server.Home, "go"), nil, 0o600))
	chattest.Eventually(t, "the daemon to have lived on", func() bool { _, err := os.Stat(filepath.Join(server.Home, "gone")); return err == nil })
}

func TestTheViewAgreesWithTheRealFiles(t *testing.T) {
	machine, server := open(t)
	must(t, os.Mkdir(filepath.Join(server.Home, "a dir"), 0o750))
	must(t, os.WriteFile(filepath.Join(server.Home, ".it's\nodd"), []byte("text\x00"), 0o640))
	must(t, os.Symlink("nowhere", filepath.Join(server.Home, "link")))
	dir := server.Home[1:]
	want, err := os.ReadDir(server.Home)
	must(t, err)
	must(t, machine.View(t.Context(), func(files fs.ReadLinkFS) {
		got, err := fs.ReadDir(files, dir)
		if err != nil || len(got) != len(want) {
			t.Fatalf("listed %v, %v; want %v", got, err, want)
		}
		for i, entry := range want {
			real, _ := entry.Info()
			seen, err := files.Lstat(dir + "/" + got[i].Name())
			if err != nil || seen.Name() != real.Name() || seen.Mode() != real.Mode() || seen.Size() != real.Size() {
				t.Errorf("saw %v (%v), want %s", seen, err, fs.FormatFileInfo(real))
			}
		}
		content, _ := fs.ReadFile(files, dir+"/.it's\nodd")
		link, _ := files.ReadLink(dir + "/link")
		if _, err := files.Lstat(dir + "/none"); string(content) != "text\x00" || link != "nowhere" || !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("content %q, link %q, missing file %v", content, link, err)
		}
	}))
}
