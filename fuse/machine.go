package fuse

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
)

const (
	helperTimeout = time.Minute
	// helperOutput has room for the largest backup in base64.
	helperOutput = 8 << 20
)

var errNoShell = errors.New("the machine cannot be reached")

// Shell runs scripts on one machine.
type Shell interface {
	// Run returns an error only if the script could not start or was cut
	// off, and then also what it had printed.
	Run(ctx context.Context, script Script) (Output, error)
}

// Script is shell text to run as it stands.
type Script struct {
	Text  string
	Dir   string
	Input []byte
	// Timeout and MaxOutput are the shell's defaults when zero.
	Timeout   time.Duration
	MaxOutput int
	// Confine asks for the sandbox, where there is one: the script works out
	// a preview from a model's words before anyone has approved them.
	Confine bool
	// Job names a script that must outlive Pipe: no time limit applies, and
	// the context ends only the wait. With no Text, Run waits for the job that
	// was started under this name, and fails if there is none.
	Job string
	// Progress, if set, may be called with the latest output.
	Progress func(output string)
}

// Output is what a script printed on both streams, unredacted, and how it ended.
type Output struct {
	Text      string
	ExitCode  int
	Truncated bool
	// Notes are the shell's caveats, a sentence each.
	Notes []string
}

// Sites are the web sites that a machine serves.
type Sites interface {
	// List returns the address of each configured site.
	List(ctx context.Context) ([]string, error)
	// Probe returns the HTTP status with which this machine answers for a
	// site, which may have left the configuration since it was listed.
	Probe(ctx context.Context, site string) (int, error)
}

// Machine is where a change happens. Fuse.Local and Remote make one.
type Machine struct {
	// Sites may be nil, which leaves sites unchecked.
	Sites Sites

	target string
	shell  Shell
	files  files.System
	// guards holds the lock-out guard's files; "" is under the home directory.
	guards string
}

// Local returns the machine that Pipe runs on, whose target name is empty.
func (f *Fuse) Local(shell Shell) Machine {
	return Machine{shell: shell, files: files.Local{}, guards: filepath.Join(f.dir, "guards")}
}

// Remote returns a machine whose files, too, are reached through its shell.
// That needs GNU or BusyBox tools there, and a shell that passes Script.Input on.
func Remote(target string, shell Shell) Machine {
	m := Machine{target: target, shell: shell}
	m.files = files.Remote(m.output)
	return m
}

// ReadFile returns at most limit bytes of a regular file. The path must be
// resolved: a symbolic link anywhere in it is an error.
func (m Machine) ReadFile(ctx context.Context, path string, limit int64) ([]byte, error) {
	return m.files.Read(ctx, path, limit)
}

// run runs one of the fuse's own scripts.
func (m Machine) run(ctx context.Context, script Script) (Output, error) {
	if m.shell == nil {
		return Output{}, errNoShell
	}
	if script.Timeout == 0 {
		script.Timeout = helperTimeout
	}
	script.MaxOutput = helperOutput
	return m.shell.Run(ctx, script)
}

// output returns all that a script printed, or an error unless it succeeded.
func (m Machine) output(ctx context.Context, text string, input []byte) (string, error) {
	return succeeded(m.run(ctx, Script{Text: text, Input: input}))
}

func succeeded(out Output, err error) (string, error) {
	switch {
	case err != nil:
		return "", err
	case out.ExitCode != 0:
		return "", errors.New(out.complaint())
	case out.Truncated:
		return "", errors.New("the output is too long")
	}
	return out.Text, nil
}

// complaint says why a script failed.
func (o Output) complaint() string {
	if text := lastLines(o.Text, 6); text != "" {
		return text
	}
	return fmt.Sprintf("exit code %d", o.ExitCode)
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	lines = lines[max(0, len(lines)-n):]
	for i, line := range lines {
		// A line is dropped whole, since half a secret escapes redaction.
		if len(line) > 1000 {
			lines[i] = "(a long line)"
		}
	}
	return strings.Join(lines, "\n")
}
