package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// killPatience bounds the wait for a process that SIGKILL does not end.
const killPatience = 3 * time.Second

// Exec runs a local program under the contract of Machine.Run, for machines
// that are reached through one. It ignores the request's Script and Job.
func Exec(ctx context.Context, argv []string, request Request) (Result, error) {
	return supervise(ctx, command(argv, request), request)
}

// command prepares a program in a session of its own, and so without a terminal.
func command(argv []string, request Request) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = request.Dir
	cmd.Env = append(environment(), request.Env...)
	if request.Dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+request.Dir)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func supervise(ctx context.Context, cmd *exec.Cmd, request Request) (result Result, err error) {
	stdout, err := openStream(request.MaxOutput)
	if err != nil {
		return result, err
	}
	defer func() { result.Output = stdout.finish() }()
	cmd.Stdout, cmd.Stderr = stdout.writer, stdout.writer
	if request.SplitStderr {
		stderr, err := openStream(DefaultMaxOutput)
		if err != nil {
			return result, err
		}
		defer func() { result.Stderr = stderr.finish() }()
		cmd.Stderr = stderr.writer
	}
	stopFeeding, err := feed(cmd, request.Stdin)
	if err != nil {
		return result, err
	}
	defer stopFeeding()
	if err := cmd.Start(); err != nil {
		return result, fmt.Errorf("the command could not be started: %w", err)
	}
	defer stdout.capture.Watch(request.Live)()
	return await(ctx, cmd, request)
}

func await(ctx context.Context, cmd *exec.Cmd, request Request) (result Result, err error) {
	exited := reap(cmd)
	limit := cmp.Or(max(request.Timeout, 0), DefaultTimeout)
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case result.ExitCode = <-exited:
		if request.Mode == Read {
			// A change may start a daemon, but a read leaves nothing behind.
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
		return result, nil
	case <-timer.C:
		result.TimedOut = true
		result.Notes = []string{fmt.Sprintf("It was stopped at its time limit of %s.", limit)}
	case <-ctx.Done():
		err = ctx.Err()
	}
	killSession(cmd.Process.Pid)
	result.ExitCode = 128 + int(syscall.SIGKILL)
	select {
	case <-exited:
	case <-time.After(killPatience):
		result.Notes = append(result.Notes, fmt.Sprintf(
			"Process %d could not be killed: it belongs to another user, or is stuck on a disk or network mount.", cmd.Process.Pid))
	}
	return result, err
}

// reap delivers a started program's exit code. Its goroutine lasts as long as the process.
func reap(cmd *exec.Cmd) <-chan int {
	exited := make(chan int, 1)
	go func() {
		_ = cmd.Wait() // ProcessState says the same, and its ExitCode is -1 if there is none.
		if state := cmd.ProcessState; state != nil {
			if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				exited <- 128 + int(status.Signal())
				return
			}
		}
		exited <- cmd.ProcessState.ExitCode()
	}()
	return exited
}

// feed supplies standard input. Unlike os/exec's own copying, it cannot be
// held up by a daemon that inherits the pipe and never reads it.
func feed(cmd *exec.Cmd, input []byte) (stop func(), err error) {
	if len(input) == 0 {
		return func() {}, nil
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("making a pipe for the command's input: %w", err)
	}
	cmd.Stdin = reader
	var feeder sync.WaitGroup
	feeder.Go(func() {
		_, _ = writer.Write(input) // A script need not read its input.
		writer.Close()
	})
	return func() {
		reader.Close()
		writer.Close()
		feeder.Wait()
	}, nil
}
