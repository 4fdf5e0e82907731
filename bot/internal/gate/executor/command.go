package executor

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

// The ceilings on a time limit that an action asks for.
const (
	maxReadTimeout   = 5 * time.Minute
	maxChangeTimeout = time.Hour
)

// Command runs safe commands in the sandbox, and the rest through the fuse.
type Command struct {
	Server
	ReadTimeout, ChangeTimeout time.Duration
	Redact                     func(text string) string
}

func (c Command) machine(ctx context.Context, a action.Action) (Machine, error) {
	machine, err := c.Machines(ctx, a.Target)
	machine.Facts.Dir = cmp.Or(a.Command.Dir, machine.Facts.Dir)
	return machine, err
}

func (c Command) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	machine, err := c.machine(ctx, request.Action)
	if err != nil {
		return gate.Assessment{}, err
	}
	script := request.Action.Command.Script
	result := judgeSafeguards(machine.judge(ctx, script), request.Action.Safeguards, machine.Facts)
	helper := machine.HostHelper
	if result.Verdict == classify.Safe {
		_, helper = machine.reader(request)
	}
	return gate.Assessment{
		Result: result, Incidental: onlyShowsSecrets(result), Taints: inClone(machine.Facts, result.Effects.Reads),
		Summary: script, Target: machine.Target, HostHelper: helper,
	}, nil
}

// onlyShowsSecrets reports whether a command asks for what it reads and not for
// what it does. It runs outside the sandbox, so it is still journalled.
func onlyShowsSecrets(result classify.Result) bool {
	return slices.Equal(result.Reasons, []classify.Reason{classify.ReasonSecret}) &&
		reflect.DeepEqual(result.Effects, classify.Effects{Reads: result.Effects.Reads, Sudo: result.Effects.Sudo})
}

func (c Command) Prepare(ctx context.Context, request gate.Request, assessment gate.Assessment) (gate.Prepared, error) {
	machine, err := c.machine(ctx, request.Action)
	if err != nil {
		return gate.Prepared{}, err
	}
	command := request.Action.Command
	ready, err := c.prepare(ctx, machine, fuse.Change{
		Summary: assessment.Summary, Script: command.Script, Dir: machine.Facts.Dir, Effects: assessment.Effects,
		// A command that restarts Pipe must not die with it.
		Detach:  command.Detach || (assessment.Has(classify.ReasonPipe) && len(assessment.Effects.Services) > 0),
		Timeout: timeLimit(command.Timeout, c.ChangeTimeout, maxChangeTimeout), MaxOutput: gate.OutputLimit(request.Action),
	}, request.Action.Safeguards)
	ready.Preview.Dir = machine.Facts.Dir
	return ready, err
}

func (c Command) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	machine, err := c.machine(ctx, job.Action)
	switch {
	case err != nil:
		return action.Result{}, err
	case job.Assessment.Verdict == classify.Safe:
		return c.read(ctx, machine, job)
	default:
		return c.apply(ctx, c, machine, job)
	}
}

func (c Command) read(ctx context.Context, machine Machine, job gate.Job) (action.Result, error) {
	request := runner.Request{
		Script: job.Action.Command.Script, Mode: runner.Read, Dir: machine.Facts.Dir, Facts: machine.Facts,
		Timeout: timeLimit(job.Action.Command.Timeout, c.ReadTimeout, maxReadTimeout), MaxOutput: gate.OutputLimit(job.Action),
		Live: func(soFar runner.Output) { job.Output(soFar.String()) },
	}
	reader, _ := machine.reader(job.Request)
	ran, err := reader.Run(ctx, request)
	if err != nil {
		return action.Result{}, err
	}
	if ran.Escalated != nil {
		return action.Result{}, &gate.EscalationError{Result: *ran.Escalated}
	}
	result := action.Result{ExitCode: ran.ExitCode, Notes: ran.Notes}
	result.Output, result.Truncated = ran.Output.Fit(request.MaxOutput, c.Redact)
	if ran.TimedOut {
		result.Failure = fmt.Sprintf("It was stopped at its time limit of %s. Narrow it, and leave out follow modes such as tail -f.", request.Timeout)
	}
	return result, nil
}

func timeLimit(asked, usual, ceiling time.Duration) time.Duration {
	if asked <= 0 {
		return usual
	}
	return min(asked, max(usual, ceiling))
}
