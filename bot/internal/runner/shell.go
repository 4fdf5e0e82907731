package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Awaiter is a Machine whose detached runs can be waited for again, as Local.Await describes.
type Awaiter interface {
	Await(ctx context.Context, request Request) (Result, error)
}

// Shell makes a Machine the fuse.Shell on which the fuse works.
type Shell struct {
	Machine Machine
	// Facts describe the machine to the sandbox, for the scripts that the fuse confines.
	Facts classify.Facts
}

// Run implements fuse.Shell. Truncated text still has its margins, so the
// caller must redact it before cutting it to MaxOutput.
func (s Shell) Run(ctx context.Context, script fuse.Script) (fuse.Output, error) {
	request := Request{
		Script: script.Text, Mode: Change, Dir: script.Dir, Stdin: script.Input, Facts: s.Facts,
		Timeout: script.Timeout, MaxOutput: script.MaxOutput, Job: script.Job,
	}
	if script.Progress != nil {
		request.Live = func(soFar Output) { script.Progress(soFar.String()) }
	}
	run := s.Machine.Run
	switch {
	case script.Confine:
		request.Mode = Read
	case script.Job != "" && script.Text != "":
		request.Mode = Detached
	case script.Job != "":
		awaiter, ok := s.Machine.(Awaiter)
		if !ok {
			return fuse.Output{}, errors.New("this machine cannot take up a background job again")
		}
		run = awaiter.Await
	}
	result, err := run(ctx, request)
	switch {
	case result.TimedOut:
		err = fmt.Errorf("it was stopped at its time limit of %s", cmp.Or(script.Timeout, DefaultTimeout))
	case result.Escalated != nil:
		err = fmt.Errorf("the sandbox stopped it: %s", result.Escalated.Sentence)
	}
	return fuse.Output{Text: result.Output.String(), ExitCode: result.ExitCode, Truncated: result.Output.Omitted > 0, Notes: result.Notes}, err
}
