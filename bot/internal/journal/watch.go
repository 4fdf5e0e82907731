package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/audit"
)

const (
	guardPoll  = time.Second
	guardRetry = 30 * time.Second
)

// Run reports what the last process left, and then what lock-out guards do,
// until ctx ends. It sleeps while no guard is set.
func (j *Journal) Run(ctx context.Context) error {
	var resumed sync.WaitGroup
	defer resumed.Wait()
	for _, entry := range j.left {
		if entry.Status == fuse.Running {
			resumed.Go(func() { j.resume(ctx, entry) })
			continue
		}
		j.report(ctx, entry, "interrupted", "**Interrupted.** Pipe stopped during change "+entry.ID+", which may have run in part. It will not run again.", "")
		if err := j.config.Fuse.Acknowledge(entry.ID); err != nil {
			j.config.Log.Error("cannot update the journal", "error", err)
		}
	}
	// The first round looks at every guard, since a reboot may have ended them.
	for all := true; ; all = false {
		var due <-chan time.Time
		if wait, again := j.watchGuards(ctx, all); again {
			due = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-j.armed:
		case <-due:
		}
	}
}

func (j *Journal) waiting() []fuse.Entry {
	entries, _ := j.config.Fuse.Entries()
	return slices.DeleteFunc(entries, func(e fuse.Entry) bool { return e.RevertsAt.IsZero() })
}

// watchGuards reports the guards that have fired, and says when to look again.
func (j *Journal) watchGuards(ctx context.Context, all bool) (wait time.Duration, again bool) {
	wait = guardRetry
	for _, entry := range j.waiting() {
		again = true
		if left := time.Until(entry.RevertsAt); left > 0 && !all {
			wait = min(wait, left)
			continue
		}
		machine, err := j.config.Machines(ctx, entry.Target)
		var report *fuse.Report
		if err == nil {
			report, err = j.config.Fuse.Watch(ctx, machine.Fuse, entry.ID)
		}
		switch {
		case err != nil:
			j.config.Log.Warn("cannot look at a lock-out guard", "entry", entry.ID, "error", err)
		case report == nil:
			wait = guardPoll
		case report.Restored:
			j.report(ctx, entry, "reverted", "**Reverted.** Nobody pressed Keep, so change "+entry.ID+" was put back.", "")
		default:
			j.report(ctx, entry, "not reverted", "**Not reverted.** Nobody pressed Keep for change "+entry.ID+", but it could not be put back.", report.Failure)
		}
	}
	return wait, again
}

// resume sees a detached change to its end.
func (j *Journal) resume(ctx context.Context, entry fuse.Entry) {
	machine, err := j.config.Machines(ctx, entry.Target)
	if err != nil {
		// The target has gone. Without a shell the entry is closed as interrupted.
		machine.Fuse = fuse.Remote(entry.Target, nil)
	}
	report, err := j.config.Fuse.Resume(ctx, machine.Fuse, entry.ID)
	if err != nil {
		if !errors.Is(err, fuse.ErrDetached) {
			j.config.Log.Error("cannot take up a detached change", "entry", entry.ID, "error", err)
		}
		return
	}
	runner.Forget(machine.Runner, entry.ID)
	result, text := fmt.Sprint("exit_code=", report.Output.ExitCode), "**Finished.** Change "+entry.ID+" ran on while Pipe restarted."
	if report.Failure != "" {
		result, text = result+" FAILED", "**Failed.** Change "+entry.ID+" was under way when Pipe stopped."
	}
	output := action.Clip(j.config.Redact(strings.TrimSpace(report.Output.Text)), 1500)
	j.report(ctx, entry, result, text, strings.Join(slices.Concat([]string{output, report.Failure}, report.Notes), "\n"))
}

// report audits and announces what has become of a change, with the buttons that now apply.
func (j *Journal) report(ctx context.Context, entry fuse.Entry, result, text, detail string) {
	j.config.Audit(audit.Entry{Actor: entry.Actor, Kind: "JOURNAL", What: brief(entry), Result: result + " journal=" + entry.ID})
	reply := action.Reply{Text: text, Verbatim: strings.TrimSpace(brief(entry) + "\n" + strings.TrimSpace(detail))}
	entry, _ = j.config.Fuse.Entry(entry.ID)
	if !entry.RevertsAt.IsZero() {
		reply.Text += " Still able to get in? It reverts by itself unless you press Keep."
		reply.Buttons = append(reply.Buttons, action.Button{Label: "Keep", Command: "keep " + entry.ID})
	}
	if entry.Undoable {
		reply.Buttons = append(reply.Buttons, action.Button{Label: "Undo", Command: "undo " + entry.ID})
	}
	j.config.Notify(context.WithoutCancel(ctx), actorOf(entry), reply)
}

// Stop stands between /stop and a person's detached change. Given that
// change's id it kills it; otherwise it returns the question to ask first.
func (j *Journal) Stop(ctx context.Context, actor action.Actor, id string) (question *action.Reply, err error) {
	entries, _ := j.config.Fuse.Entries()
	for _, entry := range entries {
		if entry.Status != fuse.Running || !entry.Detached || entry.Owner != actor.Conversation.Who() || !actor.IsAdmin() {
			continue
		}
		if entry.ID != id {
			question = &action.Reply{
				Text:     "This is still running, and cutting it off may leave packages half installed. Left alone, it finishes and reports here.",
				Verbatim: brief(entry), Buttons: []action.Button{{Label: "Stop it anyway", Command: "stop " + entry.ID}},
			}
			continue
		}
		machine, err := j.config.Machines(ctx, entry.Target)
		if err != nil {
			return nil, err
		}
		j.config.Audit(audit.Entry{Actor: actor.Label(), Kind: "DECIDED", What: brief(entry), Result: "stopped journal=" + entry.ID})
		return nil, runner.Kill(machine.Runner, entry.ID)
	}
	if _, err := j.config.Fuse.Entry(id); err == nil {
		return nil, fmt.Errorf("Change %s is no longer running, or is not yours to stop.", id)
	}
	return question, nil
}
