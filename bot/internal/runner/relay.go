package runner

import (
	"context"
	"fmt"
	"io"
	"time"
)

// Relay runs a local program, with a clean environment, as the way to another
// machine, and returns its exit code. If ctx ends the program is killed.
func Relay(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	program := findProgram(argv[0])
	if program == "" {
		return 0, fmt.Errorf("%s is not installed on Pipe's own server; install it there", argv[0])
	}
	cmd := command(append([]string{program}, argv[1:]...), Request{Dir: "/"})
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdin, stdout, stderr, time.Second
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("%s could not be started: %w", argv[0], err)
	}
	exited := reap(cmd)
	select {
	case code := <-exited:
		return code, nil
	case <-ctx.Done():
		killSession(cmd.Process.Pid)
		select {
		case <-exited:
		case <-time.After(killPatience):
		}
		return 0, ctx.Err()
	}
}
