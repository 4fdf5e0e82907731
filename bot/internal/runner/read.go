package runner

import (
	"context"
	"errors"

	"github.com/pipe-chatops/pipe/security/sandbox"
)

func (l *Local) read(ctx context.Context, request Request) (Result, error) {
	if l.Sandbox == nil {
		return Result{}, errors.New("this machine has no sandbox to run a read in")
	}
	result, err := l.confined(ctx, request)
	if worse, ok := errors.AsType[*sandbox.WorseError](err); ok {
		// What ran before the stop is half an answer, so none of it is returned.
		return Result{ExitCode: -1, Escalated: &worse.Result}, nil
	}
	return result, err
}

func (l *Local) confined(ctx context.Context, request Request) (Result, error) {
	read, err := l.Sandbox.Read(request.Script, request.Facts)
	if err != nil {
		return Result{}, err
	}
	defer read.Close()
	cmd := command(read.Argv, request)
	cmd.ExtraFiles = read.Files
	result, err := supervise(ctx, cmd, request)
	if err != nil || result.TimedOut {
		return result, err
	}
	result.Notes, err = read.Finish(result.Output.String() + result.Stderr.String())
	return result, err
}
