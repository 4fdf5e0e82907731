package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pipe-chatops/pipe/sdk"
)

// A job is a directory of these files. Its wrapper holds the lock while it
// lives, which, unlike a process id, stays true across a reboot.
const (
	wrapperFile = "wrapper"
	inputFile   = "input"
	outputFile  = "output"
	pidFile     = "pid"
	exitFile    = "exit"
	lockFile    = "lock"
)

// wrapper runs its arguments. Output goes through a pipe, because a script's
// ">/dev/stderr" would truncate a file; if the disk fills, the second cat
// keeps SIGPIPE from a package manager.
const wrapper = `job=${0%/*}
echo $$ >"$job/pid" || exit
{
	"$@" <"$job/input" 3>&-
	echo $? >"$job/exit"
} 2>&1 | { cat >>"$job/output" || cat >/dev/null; }
`

const jobRetention = 7 * 24 * time.Hour

func (l *Local) runDetached(ctx context.Context, request Request) (Result, error) {
	if request.Job == "" {
		request.Job = strings.ToLower(rand.Text()[:12])
	}
	dir, err := l.jobDir(request.Job)
	if err != nil {
		return Result{}, err
	}
	l.prune()
	if err := startJob(dir, request); err != nil {
		return Result{}, fmt.Errorf("the background job %s could not be started: %w", request.Job, err)
	}
	return l.Await(ctx, request)
}

func startJob(dir string, request Request) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return errors.New("it has been started before")
	} else if err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := errors.Join(
		syscall.Flock(int(lock.Fd()), syscall.LOCK_EX),
		os.WriteFile(filepath.Join(dir, wrapperFile), []byte(wrapper), 0o600),
		os.WriteFile(filepath.Join(dir, inputFile), request.Stdin, 0o600),
		os.WriteFile(filepath.Join(dir, outputFile), nil, 0o600),
	); err != nil {
		return err
	}
	argv := slices.Concat([]string{"/bin/sh", filepath.Join(dir, wrapperFile)}, shell(), []string{request.Script})
	if scope := systemdScope(); scope != nil && launch(scope, argv, dir, lock, request) == nil {
		return nil
	}
	return launch(nil, argv, dir, lock, request)
}

// launch returns an error only if the script has not started and never will.
func launch(scope, argv []string, dir string, lock *os.File, request Request) error {
	if scope != nil {
		// Some versions of systemd-run expand $NAME in arguments, so these travel in a file.
		launcher := filepath.Join(dir, "launcher")
		if err := os.WriteFile(launcher, []byte("exec "+Quote(argv...)+"\n"), 0o600); err != nil {
			return err
		}
		argv = append(scope, "/bin/sh", launcher)
	}
	cmd := command(argv, request)
	cmd.ExtraFiles = []*os.File{lock}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := reap(cmd)
	for !hasStarted(dir) {
		select {
		case code := <-exited:
			if !hasStarted(dir) {
				return fmt.Errorf("%s ended with exit code %d; is the disk full?", argv[0], code)
			}
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

func hasStarted(dir string) bool {
	_, started := readNumber(filepath.Join(dir, pidFile))
	return started
}

// systemdScope returns the command that lifts a job out of Pipe's control
// group, all of which systemd kills when Pipe stops, or nil without systemd.
func systemdScope() []string {
	program := findProgram("systemd-run")
	if _, err := os.Stat("/run/systemd/system"); err != nil || program == "" {
		return nil
	}
	scope := []string{program, "--scope", "--quiet", "--collect", "--description=Pipe background job"}
	if os.Geteuid() != 0 {
		scope = append(scope, "--user")
	}
	return append(scope, "--")
}

// Quote joins words into a script in which a shell reads each literally.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = sdk.Quote(word)
	}
	return strings.Join(quoted, " ")
}
