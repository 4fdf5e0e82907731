package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/sandbox"
)

// maxScript is below Linux's limit on one argument.
const maxScript = 120 << 10

// Local is the machine that Pipe runs on.
type Local struct {
	// JobsDir holds the files of detached runs, and is made when first needed.
	JobsDir string
	// Sandbox runs every Read. Without one, reads fail.
	Sandbox *sandbox.Sandbox
}

// Run implements Machine.
func (l *Local) Run(ctx context.Context, request Request) (Result, error) {
	if request.Dir == "" {
		request.Dir = "/"
	}
	if request.Facts.Dir = request.Dir; request.Mode == Read && request.Facts.Root != "" {
		request.Dir = "/" // The sandbox enters the directory, once it is beneath that root.
	}
	if err := errors.Join(ctx.Err(), check(request)); err != nil {
		return Result{}, err
	}
	switch request.Mode {
	case Detached:
		return l.runDetached(ctx, request)
	case Change:
		return Exec(ctx, append(shell(), request.Script), request)
	default:
		return l.read(ctx, request)
	}
}

// HasBash reports whether scripts run in bash. If not they run in sh, and
// must be classified as POSIX.
func (l *Local) HasBash() bool { return findProgram("bash") != "" }

// shell returns the command that runs the script given after it.
func shell() []string {
	if bash := findProgram("bash"); bash != "" {
		return []string{bash, "--noprofile", "--norc", "-c", "--"}
	}
	return []string{"/bin/sh", "-c", "--"}
}

// findProgram looks along the PATH that scripts get, and returns "" in vain.
func findProgram(name string) string {
	for _, dir := range searchPath() {
		if path, err := exec.LookPath(dir + "/" + name); err == nil {
			return path
		}
	}
	return ""
}

func check(request Request) error {
	if len(request.Script) > maxScript {
		return fmt.Errorf("the command is over %d KiB long; write it to a file and run that", maxScript>>10)
	}
	if slices.ContainsFunc(append([]string{request.Script}, request.Env...), func(s string) bool { return strings.ContainsRune(s, 0) }) {
		return errors.New("the command contains a NUL character, which no shell accepts")
	}
	switch info, err := os.Stat(request.Dir); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the working directory %s does not exist; change to another", request.Dir)
	case err != nil:
		return fmt.Errorf("the working directory cannot be used: %w", err)
	case !info.IsDir():
		return fmt.Errorf("the working directory %s is a file; change to a directory", request.Dir)
	}
	return nil
}
