package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Server is what the executors that change something share.
type Server struct {
	Machines Machines
	Fuse     *fuse.Fuse
	// Applied, if set, is told of each change that has run.
	Applied func(ctx context.Context, job gate.Job, report fuse.Report)
}

// judgeSafeguards adds an action's own checks, inverses and backups to its
// verdict. Their effects stay out of it: the fuse plans for the action alone.
func judgeSafeguards(result classify.Result, guards action.Safeguards, facts classify.Facts) classify.Result {
	effects := result.Effects
	for _, script := range slices.Concat(guards.Before, guards.After, guards.Inverse) {
		result = classify.Merge(result, classify.Command(script, facts))
	}
	// A backup is written back by an undo.
	for _, path := range guards.Backups {
		result = classify.Merge(result, classify.WriteFile(path, "", facts))
	}
	// Only the fuse runs safeguards, so an action that has any is not a plain read.
	if result.Verdict == classify.Safe && len(guards.Before)+len(guards.After)+len(guards.Inverse) > 0 {
		result.Verdict, result.Reason, result.Sentence = classify.Routine, classify.ReasonRoutine, classify.ReasonRoutine.Sentence()
	}
	result.Effects = effects
	return result
}

// prepare has the fuse plan a change, with the action's safeguards added.
func (s Server) prepare(ctx context.Context, machine Machine, change fuse.Change, guards action.Safeguards) (gate.Prepared, error) {
	if machine.HostHelper {
		// The fuse would take a broken helper for a host without backups or validators.
		if _, err := machine.Runner.Run(ctx, runner.Request{Script: ":", Mode: runner.Change}); err != nil {
			return gate.Prepared{}, fmt.Errorf("the host cannot be reached: %w", err)
		}
	}
	change.Before, change.After, change.Inverse = guards.Before, guards.After, guards.Inverse
	for _, path := range guards.Backups {
		for _, write := range classify.WriteFile(path, "", machine.Facts).Effects.Writes {
			change.Backups = append(change.Backups, write.Path)
		}
	}
	plan, err := s.Fuse.Prepare(ctx, machine.Fuse, change)
	if err != nil {
		return gate.Prepared{}, err
	}
	return machine.prepared(plan)
}

// prepared stores a fuse plan and says what a card shows of it.
func (m Machine) prepared(plan fuse.Plan) (gate.Prepared, error) {
	state, err := json.Marshal(plan)
	if m.HostHelper {
		plan.Notes = append([]string{"It runs on the host as root, through a privileged helper container."}, plan.Notes...)
	}
	return gate.Prepared{
		State: state, NoBackup: plan.NoBackup, Overwrites: plan.Overwrites,
		Preview: action.Preview{Diffs: plan.Diffs, Notes: plan.Notes, Warnings: plan.Warnings, Undo: plan.Undo},
	}, err
}

// apply runs the plan that was prepared. Under the target's lock, the executor
// must still find the action no worse, and aimed at the same files.
func (s Server) apply(ctx context.Context, executor gate.Executor, machine Machine, job gate.Job) (action.Result, error) {
	return s.perform(ctx, executor, machine, job, nil)
}

// perform is apply for a change that a function makes, unless that is nil.
func (s Server) perform(ctx context.Context, executor gate.Executor, machine Machine, job gate.Job, change func(context.Context) (fuse.Output, error)) (action.Result, error) {
	var plan fuse.Plan
	if err := json.Unmarshal(job.State, &plan); err != nil {
		return action.Result{}, fmt.Errorf("the stored plan cannot be read: %w", err)
	}
	caller, err := json.Marshal(action.Actor{Conversation: job.Actor.Conversation, Origin: job.Actor.Origin})
	if err != nil {
		return action.Result{}, err
	}
	owner := job.Actor.Conversation.Who()
	if job.Assessment.Incidental {
		owner = ""
	}
	report, err := s.Fuse.Apply(ctx, machine.Fuse, plan, fuse.Run{
		Caller: caller,
		Actor:  job.Label, Owner: owner, Group: job.Group, Approved: job.Approved, Output: job.Output, Progress: job.Note,
		Perform: change,
		Rejudge: func() error {
			now, err := executor.Assess(ctx, job.Request)
			if err == nil && (now.Verdict > job.Assessment.Verdict || !slices.Equal(gate.Touched(now.Effects), gate.Touched(job.Assessment.Effects))) {
				err = errors.New("its paths now lead somewhere else")
			}
			return err
		},
	})
	switch {
	case errors.Is(err, fuse.ErrStale):
		err = gate.StaleError{Cause: err}
	case errors.Is(err, fuse.ErrDetached):
		err = gate.ErrContinuing
	case err == nil:
		runner.Forget(machine.Runner, report.Entry)
		if s.Applied != nil {
			s.Applied(context.WithoutCancel(ctx), job, report)
		}
	}
	return action.Result{
		Output: report.Output.Text, ExitCode: report.Output.ExitCode, Truncated: report.Output.Truncated,
		Failure: report.Failure, Notes: report.Notes, Entry: report.Entry, Undoable: report.Undoable, RevertsAt: report.RevertsAt,
	}, err
}
