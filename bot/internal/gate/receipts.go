package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// receipt announces a change. A preapproved plan can have dozens of steps that
// nobody was asked about one by one, so its receipts wait to be sent as one.
func (g *Gate) receipt(ctx context.Context, r *run, receipt Receipt) {
	// A change that waits for Keep cannot wait for the others.
	if r.plan.Plugin.Preapproved && len(r.steps) > 1 && receipt.Result.RevertsAt.IsZero() {
		r.held = append(r.held, receipt)
		return
	}
	g.announcer.Receipt(ctx, receipt)
}

// sendHeld sends the plan's one receipt, whose entry is the group of its steps.
func (g *Gate) sendHeld(ctx context.Context, r *run, group string) {
	if len(r.held) == 0 {
		return
	}
	whole := Receipt{Actor: r.actor, Mark: r.mark}
	var targets, lines []string
	for _, step := range r.held {
		result := step.Result
		if !slices.Contains(targets, step.Preview.Target) {
			targets = append(targets, step.Preview.Target)
		}
		line := action.Shorten(strings.Join(strings.Fields(result.Summary), " "), 160)
		if result.Target != "" {
			line = "@" + result.Target + " " + line
		}
		lines = append(lines, line)
		whole.Preview.Diffs = append(whole.Preview.Diffs, step.Preview.Diffs...)
		whole.Result.Undoable = whole.Result.Undoable || result.Undoable
		if result.Entry != "" {
			whole.Result.Entry = group
		}
		if result.Failure != "" {
			whole.Result.Failure, whole.Result.Output, whole.Result.Notes = result.Failure, result.Output, result.Notes
		}
	}
	whole.Preview.Target, whole.Result.Summary = strings.Join(targets, ", "), strings.Join(lines, "\n")
	g.announcer.Receipt(context.WithoutCancel(ctx), whole)
}
