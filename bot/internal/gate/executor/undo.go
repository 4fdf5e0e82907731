package executor

import (
	"cmp"
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Undo reverts a journal entry. That is routine, unless writing one of its
// files or running one of its commands would ask.
type Undo struct {
	Server
	Audit func(audit.Entry)
}

// undoing is an undo, planned and judged.
type undoing struct {
	entry   fuse.Entry
	machine Machine
	plan    fuse.Plan
	verdict classify.Result
	// run and skipped divide the inverse commands.
	run, skipped []string
}

func (u Undo) plan(ctx context.Context, id string) (undoing, error) {
	entry, err := u.Fuse.Entry(id)
	if err != nil {
		return undoing{}, err
	}
	machine, err := u.Machines(ctx, entry.Target)
	if err != nil {
		return undoing{}, err
	}
	found := undoing{entry: entry, machine: machine, verdict: classify.Result{
		Verdict: classify.Routine, Reason: classify.ReasonRoutine, Sentence: "It reverts an earlier change.",
	}}
	consider := func(result classify.Result) {
		if result.Verdict >= classify.Confirm {
			// What was allowed to change may be changed back, with approval.
			result.Verdict, result.Effects = classify.Confirm, classify.Effects{}
			found.verdict = classify.Merge(found.verdict, result)
		}
	}
	if !entry.Own {
		for _, path := range entry.Paths {
			consider(classify.WriteFile(path, "", machine.Facts))
		}
	}
	found.plan, err = u.Fuse.PrepareUndo(ctx, machine.Fuse, id, func(command fuse.Command) bool {
		facts := machine.Facts
		facts.Dir = cmp.Or(command.Dir, facts.Dir)
		result := classify.Command(command.Text, facts)
		if result.Verdict >= classify.Forbidden {
			found.skipped = append(found.skipped, command.Text)
			return false
		}
		consider(result)
		found.run = append(found.run, command.Text)
		return true
	})
	return found, err
}

func (u Undo) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	found, err := u.plan(ctx, request.Action.Undo.Entry)
	return gate.Assessment{
		Result: found.verdict, Summary: action.Shorten(found.plan.Summary, 300), Target: found.machine.Target,
		HostHelper: found.machine.HostHelper, ChangesPipe: found.entry.Own,
	}, err
}

func (u Undo) Prepare(ctx context.Context, request gate.Request, _ gate.Assessment) (gate.Prepared, error) {
	found, err := u.plan(ctx, request.Action.Undo.Entry)
	if err != nil {
		return gate.Prepared{}, err
	}
	return found.machine.prepared(found.plan)
}

func (u Undo) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	found, err := u.plan(ctx, job.Action.Undo.Entry)
	if err != nil {
		return action.Result{}, gate.StaleError{Cause: err}
	}
	result, err := u.apply(ctx, u, found.machine, job)
	if err != nil {
		return result, err
	}
	part := "undo " + found.entry.ID
	if result.Failure != "" {
		part += " FAILED"
	}
	for _, path := range found.entry.Paths[:min(len(found.entry.Paths), 20)] {
		u.Audit(audit.Entry{Actor: job.Label, Kind: audit.Confirmed, What: "restore " + path, Result: part})
	}
	for _, script := range found.run {
		u.Audit(audit.Entry{Actor: job.Label, Kind: audit.Confirmed, What: script, Result: part})
	}
	for _, script := range found.skipped {
		u.Audit(audit.Entry{Actor: job.Label, Kind: audit.Blocked, What: script, Result: "FORBIDDEN"})
	}
	return result, nil
}
