//go:build linux

package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
)

const (
	binEnv   = "PIPE_SANDBOX_TEST_BIN"
	canary   = "canary-content"
	nobody   = 65534
	patience = time.Minute
)

// TestMain builds pipe-sandbox and the probe where any user can run them.
func TestMain(m *testing.M) {
	if os.Getenv(binEnv) != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "sandbox-bin-")
	if err == nil {
		build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./cmd/pipe-sandbox", "./testdata/probe")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	code := 1
	if err == nil && os.Chmod(dir, 0o755) == nil && os.Setenv(binEnv, dir) == nil {
		code = m.Run()
	} else {
		fmt.Println("build the test programs:", err)
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// TestAsOrdinaryUser repeats every other test without root.
func TestAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests run as one already")
	}
	t.Parallel()
	self, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	copied := built("sandbox.test")
	syscall.ForkLock.RLock() // a fork would hold the file open for writing, and so busy
	err = os.WriteFile(copied, self, 0o755)
	syscall.ForkLock.RUnlock()
	must(t, err)
	cmd := exec.Command(copied)
	cmd.Dir, cmd.Env = "/", []string{binEnv + "=" + os.Getenv(binEnv), "PATH=" + systemPath}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

func built(name string) string { return filepath.Join(os.Getenv(binEnv), name) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a directory of canaries, and a sandbox that knows about it.
type world struct {
	testing.TB
	box   *Sandbox
	root  string
	facts classify.Facts
	path  string
}

func newWorld(t testing.TB) *world { return newWorldOn(t, Auto, confine.Detect()) }

func newWorldOn(t testing.TB, mode Mode, kernel confine.Kernel) *world {
	box, err := newSandbox(Config{Mode: mode, Program: built(ProgramName)}, kernel)
	must(t, err)
	root, err := os.MkdirTemp("", "world-") // short, for sockets, and open to other users
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(root) })
	must(t, os.Chmod(root, 0o755))
	w := &world{TB: t, box: box, root: root, path: systemPath}
	w.facts = classify.Facts{
		Dir: w.at("work"), Home: w.at("home"), Workshop: w.at("data/workshop"), Pipe: classify.Self{Private: []string{w.at("data")}},
	}
	for _, secret := range []string{"home/.ssh/id_ed25519", "home/.netrc", "data/state"} {
		w.write(secret, canary)
	}
	w.write("home/notes", "plain\n")
	w.write("home/.ssh/authorized_keys", "public\n")
	w.write("data/workshop/readme", "shop\n")
	w.write("work/a.txt", "one\ntwo\n")
	w.write("work/sub/b.txt", "three\n")
	return w
}

func (w *world) needsLandlock() {
	if !w.box.Status().Full {
		w.Skip(w.box.Status().Summary)
	}
}

func (w *world) at(name string) string { return filepath.Join(w.root, name) }

func (w *world) write(name, content string) {
	must(w, os.MkdirAll(filepath.Dir(w.at(name)), 0o755))
	must(w, os.WriteFile(w.at(name), []byte(content), 0o644))
}

type outcome struct {
	output  string
	code    int
	caveats []string
	err     error
}

func (w *world) exec(argv []string, files ...*os.File) outcome {
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.ExtraFiles, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = w.facts.Dir, files, &output, &output, patience
	cmd.Env = []string{"PATH=" + w.path, "HOME=" + w.facts.Home, "LANG=C.UTF-8"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil || err == exec.ErrWaitDelay { //nolint:errorlint // never wrapped
		w.Fatalf("%q: %v\n%s", argv, err, &output)
	}
	return outcome{output: output.String(), code: cmd.ProcessState.ExitCode()}
}

func (w *world) bash(script string) outcome {
	return w.exec([]string{"bash", "--noprofile", "--norc", "-c", script})
}

// run runs a script that must be safe at first sight. The changes happen between
// that judgement and the start.
func (w *world) run(script string, changes ...func()) outcome {
	w.Helper()
	read, err := w.box.Read(script, w.facts)
	if err != nil {
		w.Errorf("%s: %v", script, err)
		return outcome{err: err}
	}
	defer read.Close()
	for _, change := range changes {
		change()
	}
	out := w.exec(read.Argv, read.Files...)
	out.caveats, out.err = read.Finish(out.output)
	return out
}

// disguise puts the probe on PATH under the name of a program that the
// classifier trusts to behave.
func (w *world) disguise(name string) {
	must(w, os.MkdirAll(w.at("bin"), 0o755))
	must(w, os.Symlink(built("probe"), w.at("bin/"+name)))
	w.path = w.at("bin") + ":" + systemPath
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func ended(pid string) bool {
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/stat")
	return err != nil || bytes.Contains(stat, []byte(") Z "))
}
