// Package shell interprets a safe script, so that each program and redirect can
// be judged again, as expanded, just before it starts.
package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

// stopped is the exit code of a script that the sandbox ended.
const stopped = 126

var errStopped = errors.New("the sandbox stopped the script")

// session is one run of a script. Pipelines use it from several goroutines.
type session struct {
	script wire.Script
	cancel context.CancelFunc
	views  *views

	mu      sync.Mutex
	report  wire.Report
	ended   bool
	running map[int]bool
}

// Run runs the script with this process's directory, environment and streams,
// and leaves none of its programs running.
func Run(ctx context.Context, script wire.Script) (code int, report wire.Report) {
	// A program may signal its own process group, which must not be the daemon's.
	if leader, _ := unix.Getsid(0); leader != os.Getpid() {
		if _, err := syscall.Setsid(); err != nil {
			return stopped, wire.Report{Failure: "start a session: " + err.Error()}
		}
	}
	if err := enterRoot(&script.Facts); err != nil {
		return stopped, wire.Report{Failure: err.Error()}
	}
	ctx, cancel := context.WithCancel(ctx)
	s := &session{script: script, cancel: cancel, views: newViews(script), running: map[int]bool{}}
	context.AfterFunc(ctx, func() { s.end(func(*wire.Report) {}) })
	top := invocation{env: os.Environ(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := s.interpret(ctx, top, classify.Wrapped{Script: script.Text}, "bash")
	status, exited := errors.AsType[interp.ExitStatus](err)
	s.end(func(report *wire.Report) {
		if err != nil && !exited {
			report.Failure = err.Error()
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.report.Worse != nil || s.report.Failure != "" {
		return stopped, s.report
	}
	return int(status), s.report
}

// end stops everything, and lets the first caller say why. An error from a
// handler would not do: interp swallows it in subshells and background jobs.
func (s *session) end(explain func(*wire.Report)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	s.ended = true
	explain(&s.report)
	s.cancel()
	for pid := range s.running {
		_ = syscall.Kill(-pid, syscall.SIGKILL) // timeout leads a group; most programs do not
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// check ends the script unless the result is safe.
func (s *session) check(result classify.Result) error {
	if result.Verdict == classify.Safe {
		return nil
	}
	s.end(func(report *wire.Report) { report.Worse = &result })
	return errStopped
}

func (s *session) fail(err error) error {
	s.end(func(report *wire.Report) { report.Failure = err.Error() })
	return errStopped
}

func (s *session) caveat(sentence string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.report.Caveats, sentence) {
		s.report.Caveats = append(s.report.Caveats, sentence)
	}
}

func (s *session) facts(dir string) classify.Facts {
	facts := s.script.Facts
	facts.Dir = dir
	return facts
}

// interpret runs a script that the classifier has read, and so found small
// enough to parse. shell is the program that it was written for.
func (s *session) interpret(ctx context.Context, from invocation, script classify.Wrapped, shell string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script.Script), "")
	if err != nil {
		return s.fail(err)
	}
	if part := adapt(file); part != nil {
		return s.check(classify.Result{
			Verdict: classify.Confirm, Reason: classify.ReasonDynamic, Reasons: []classify.Reason{classify.ReasonDynamic},
			Sentence: "It uses a kind of redirect that the sandbox cannot follow.",
			Part:     script.Script[part.Pos().Offset():part.Word.End().Offset()],
		})
	}
	if file.Name = shell; len(script.Argv) > 0 {
		file.Name, script.Argv = script.Argv[0], script.Argv[1:]
	}
	file.Stmts = append(shellVariables(script.Script, from.env), file.Stmts...)
	runner, err := interp.New(
		interp.Dir(from.dir), interp.Env(expand.ListEnviron(from.env...)), interp.StdIO(from.stdin, from.stdout, from.stderr),
		interp.Params(slices.Concat(script.Flags, []string{"--"}, script.Argv)...),
		interp.CallHandler(route), interp.OpenHandler(s.open),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return (&dispatcher{session: s, shell: shell}).exec
		}),
	)
	if err != nil {
		return s.fail(fmt.Errorf("start the interpreter: %w", err))
	}
	return runner.Run(ctx, file)
}
