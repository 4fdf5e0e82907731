package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/interp"

	"github.com/pipe-chatops/pipe/security/classify"
)

// Internal command names. The classifier accepts no script with a control character.
const (
	judged     = "\x01judged"
	startClock = "\x01start"
	stopClock  = "\x01stop"
)

const brokenPipe = 128 + int(syscall.SIGPIPE)

// route leaves interp the builtins that only change the shell's own state, and
// sends every other command to the dispatcher.
func route(ctx context.Context, args []string) ([]string, error) {
	switch args[0] {
	case "cd":
		return plainCD(interp.HandlerCtx(ctx).Dir, args), nil
	case ":", "true", "false", "exit", "break", "continue", "read", "set", "unset", "wait", "pwd", startClock, stopClock:
		return args, nil
	}
	return append([]string{judged}, args...), nil
}

// plainCD removes cd's options, which interp does not know.
func plainCD(dir string, args []string) []string {
	operands, physical := args[1:], false
	for len(operands) > 0 && slices.Contains([]string{"-L", "-P", "--"}, operands[0]) {
		physical = operands[0] == "-P" || physical && operands[0] == "--"
		operands = operands[1:]
	}
	if physical && len(operands) == 1 {
		if resolved, err := filepath.EvalSymlinks(inDirectory(dir, operands[0])); err == nil {
			return []string{"cd", resolved}
		}
	}
	return append([]string{"cd"}, operands...)
}

// inDirectory joins without cleaning: "link/.." is for the kernel to resolve.
func inDirectory(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// dispatcher runs the commands of one interpreter.
type dispatcher struct {
	*session
	// shell runs the builtins that interp lacks or gets wrong.
	shell string

	clockMu sync.Mutex
	clocks  map[string]clock
}

func (d *dispatcher) exec(ctx context.Context, args []string) error {
	handler := interp.HandlerCtx(ctx)
	switch args[0] {
	case startClock, stopClock:
		d.time(handler.Stderr, args)
		return exitStatus(handler.LastExitStatus)
	case judged:
		args = args[1:]
	}
	from := invocationOf(handler)
	if args[0] == "command" && len(args) > 1 && !strings.HasPrefix(args[1], "-") {
		args = args[1:]
	}
	if !interp.IsBuiltin(args[0]) {
		return d.run(ctx, from, args)
	}
	err := d.builtin(from, args)
	if errors.Is(err, interp.ExitStatus(brokenPipe)) {
		// In bash the signal would end the subshell, and with it a loop that feeds head.
		return handler.Builtin(ctx, []string{"exit", strconv.Itoa(brokenPipe)})
	}
	return err
}

// builtin hands all but the plainest echo to a real shell, confined.
func (d *dispatcher) builtin(from invocation, args []string) error {
	result, profile := classify.Program(args, d.facts(from.dir))
	if err := d.check(result); err != nil {
		return err
	}
	line := strings.Join(args[1:], " ")
	if args[0] == "echo" && !strings.Contains(line, `\`) && (!strings.HasPrefix(line, "-") || strings.HasPrefix(line, "--")) {
		if _, err := io.WriteString(from.stdout, line+"\n"); err != nil {
			return exitStatus(brokenPipe)
		}
		return nil
	}
	shell := d.shell
	if _, err := from.lookPath(shell); err != nil {
		shell = "/bin/sh"
	}
	return d.start(from, slices.Concat([]string{shell, "-c", `"$@"`, filepath.Base(shell)}, args), profile)
}

// clock is a reading of real time, and of the processor time of ended programs.
type clock struct {
	wall         time.Time
	user, system time.Duration
}

func readClock() clock {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // cannot fail with these arguments
	return clock{wall: time.Now(), user: time.Duration(usage.Utime.Nano()), system: time.Duration(usage.Stime.Nano())}
}

// time runs the two halves of the time keyword; see timed.
func (d *dispatcher) time(out io.Writer, args []string) {
	d.clockMu.Lock()
	defer d.clockMu.Unlock()
	now, id := readClock(), args[1]
	if args[0] == startClock {
		if d.clocks == nil {
			d.clocks = map[string]clock{}
		}
		d.clocks[id] = now
		return
	}
	posix := args[2] == "true"
	if !posix {
		fmt.Fprintln(out)
	}
	then := d.clocks[id]
	for i, taken := range []time.Duration{now.wall.Sub(then.wall), now.user - then.user, now.system - then.system} {
		name := []string{"real", "user", "sys"}[i]
		if posix {
			fmt.Fprintf(out, "%s %.2f\n", name, taken.Seconds())
		} else {
			fmt.Fprintf(out, "%s\t%dm%.3fs\n", name, taken/time.Minute, (taken % time.Minute).Seconds())
		}
	}
}

func exitStatus(code int) error {
	if code == 0 {
		return nil
	}
	return interp.ExitStatus(code)
}
