package shell

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"

	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

const notFound = 127

// invocation is what a command inherits.
type invocation struct {
	dir            string
	env            []string
	stdin          io.Reader
	stdout, stderr io.Writer
	// user is set under "sudo -u".
	user *syscall.Credential
}

func invocationOf(handler interp.HandlerContext) invocation {
	exported := map[string]string{}
	for name, variable := range handler.Env.Each { // inner scopes come later
		if delete(exported, name); variable.Exported && variable.IsSet() && variable.Kind == expand.String {
			exported[name] = name + "=" + variable.String()
		}
	}
	exported["PWD"] = "PWD=" + handler.Dir
	return invocation{dir: handler.Dir, env: slices.Sorted(maps.Values(exported)), stdin: handler.Stdin, stdout: handler.Stdout, stderr: handler.Stderr}
}

func (v invocation) lookPath(name string) (string, error) {
	return interp.LookPathDir(v.dir, expand.ListEnviron(v.env...), name)
}

// start runs one program in its profile and waits for it.
func (s *session) start(from invocation, argv []string, profile classify.Profile) error {
	path, err := from.lookPath(argv[0])
	if err != nil {
		fmt.Fprintf(from.stderr, "bash: %s: command not found\n", argv[0])
		return exitStatus(notFound)
	}
	cmd := &exec.Cmd{
		Path: path, Args: argv, Dir: from.dir, Env: slices.Concat(from.env, gitSettings(argv)),
		Stdin: from.stdin, Stdout: from.stdout, Stderr: from.stderr,
	}
	program := confine.Program{
		Kernel: s.script.Kernel, Path: path, User: from.user,
		Trusted: profile == classify.ProfileTrusted || s.script.Unconfined, Sockets: profile == classify.ProfileQuery,
		IgnoreAttributes: unpacksToLook(argv[programAt(argv):]),
	}
	if !program.Trusted {
		if err := s.views.apply(profile, &program, cmd); err != nil {
			return s.fail(err)
		}
		for _, sentence := range caveats(program, argv) {
			s.caveat(sentence)
		}
	}
	if !program.Trusted || program.User != nil {
		if err := throughSandbox(cmd, program); err != nil {
			return s.fail(err)
		}
	}
	return s.await(cmd, !program.Trusted)
}

// throughSandbox has a fresh pipe-sandbox confine itself and become the program.
func throughSandbox(cmd *exec.Cmd, program confine.Program) error {
	description, err := json.Marshal(program)
	if err != nil {
		return err
	}
	cmd.Args = append([]string{os.Args[0], wire.Exec, string(description)}, cmd.Args...)
	if cmd.Path = "/proc/self/exe"; runtime.GOOS != "linux" { // the link outlives an upgrade of the file
		cmd.Path, err = os.Executable()
	}
	return err
}

func (s *session) await(cmd *exec.Cmd, confined bool) error {
	s.mu.Lock()
	err := errStopped
	if !s.ended {
		if err = cmd.Start(); err == nil {
			s.running[cmd.Process.Pid] = true
			s.report.Confined = s.report.Confined || confined
		}
	}
	s.mu.Unlock()
	if errors.Is(err, errStopped) {
		return err
	} else if err != nil {
		fmt.Fprintln(cmd.Stderr, "bash:", err)
		return exitStatus(stopped)
	}
	err = cmd.Wait()
	s.mu.Lock()
	delete(s.running, cmd.Process.Pid)
	s.mu.Unlock()
	if cmd.ProcessState == nil {
		return s.fail(err)
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitStatus(128 + int(status.Signal()))
	}
	return exitStatus(cmd.ProcessState.ExitCode())
}
