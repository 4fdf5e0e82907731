package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/audit"
)

const defaultCount = 10

// Commands returns /journal, /undo and /keep.
func (j *Journal) Commands() []action.SlashCommand {
	return []action.SlashCommand{
		{Name: "journal", Usage: "[COUNT]", Help: "List the latest changes", Immediate: true, Run: j.journal},
		{Name: "undo", Usage: "[ID]", Help: "Revert your last change, after a preview", AdminOnly: true, Run: j.undo},
		{Name: "keep", Usage: "[ID]", Help: "Keep a change that would revert by itself", AdminOnly: true, Immediate: true, Run: j.keep},
	}
}

func (j *Journal) journal(_ context.Context, call action.Call) (action.Reply, error) {
	count := defaultCount
	if call.Text != "" {
		var err error
		if count, err = strconv.Atoi(call.Text); err != nil || count < 1 {
			return action.Reply{}, errors.New("Use /journal with the number of changes to show, as in /journal 20.")
		}
	}
	list, err := j.list(count)
	if list == "" {
		return action.Reply{Text: "Pipe has changed nothing in the last 14 days."}, err
	}
	return action.Reply{Text: "The latest changes. `/undo ID` reverts one.", Verbatim: list}, nil
}

func (j *Journal) list(count int) (string, error) {
	entries, err := j.config.Fuse.Entries()
	var lines []string
	for _, entry := range entries[:min(count, len(entries))] {
		status := string(entry.Status)
		if !entry.RevertsAt.IsZero() {
			status += ", reverts at " + entry.RevertsAt.Local().Format(time.TimeOnly) + " without /keep"
		} else if entry.Undoable {
			status += ", can be undone"
		}
		lines = append(lines, fmt.Sprintf("%s %s %s: %s\n  %s", entry.ID, entry.Time.Local().Format("Jan 2 15:04"), entry.Actor, status, brief(entry)))
	}
	return strings.Join(lines, "\n"), err
}

func (j *Journal) undo(ctx context.Context, call action.Call) (action.Reply, error) {
	plan, err := j.undoPlan(call.Session.Actor(), call.Text)
	if err != nil {
		return action.Reply{}, err
	}
	plan.Ask = true
	return call.Do(ctx, plan), nil
}

// undoPlan reverts one entry or, given none, all steps of the person's last change.
func (j *Journal) undoPlan(actor action.Actor, id string) (action.Plan, error) {
	if id != "" {
		return j.undoNamed(strings.ToLower(id))
	}
	who := actor.Conversation.Who()
	steps, err := j.config.Fuse.Last(who)
	if errors.Is(err, fuse.ErrNoEntry) {
		return action.Plan{}, errors.New("You have no change that can be undone. /journal lists everyone's, and /undo ID reverts one of them.")
	} else if err != nil {
		return action.Plan{}, err
	}
	var plan action.Plan
	for _, step := range steps {
		plan.Steps = append(plan.Steps, action.Action{Undo: &action.Undo{Entry: step.ID}})
	}
	entries, err := j.config.Fuse.Entries()
	if i := slices.IndexFunc(entries, func(e fuse.Entry) bool {
		return e.Owner == who && e.Time.After(steps[0].Time) && e.Status == fuse.Done && e.Undoes == ""
	}); i >= 0 {
		plan.Title = "This is your last change that can be undone. A later one stays: " + brief(entries[i])
	}
	return plan, err
}

// undoNamed reverts the entry with that id, or all steps of the plan with it.
func (j *Journal) undoNamed(id string) (action.Plan, error) {
	// An entry that cannot be read is reported when it is looked up by itself.
	entries, _ := j.config.Fuse.Entries()
	entries = slices.DeleteFunc(entries, func(e fuse.Entry) bool { return e.Group != id })
	if len(entries) == 0 {
		return action.One(action.Action{Undo: &action.Undo{Entry: id}}), nil
	}
	var plan action.Plan
	for _, entry := range entries {
		if entry.Undoable {
			plan.Steps = append(plan.Steps, action.Action{Undo: &action.Undo{Entry: entry.ID}})
		}
	}
	if len(plan.Steps) == 0 {
		return plan, fmt.Errorf("Nothing of change %s is left to undo.", id)
	}
	return plan, nil
}

func (j *Journal) keep(ctx context.Context, call action.Call) (action.Reply, error) {
	entry, err := j.toKeep(call.Text)
	if err != nil {
		return action.Reply{}, err
	}
	if call.Session.Actor().Stale {
		return action.Reply{}, errors.New("That /keep was sent over 5 minutes ago, so it was ignored.")
	}
	machine, err := j.config.Machines(ctx, entry.Target)
	if err == nil {
		err = j.config.Fuse.Keep(ctx, machine.Fuse, entry.ID)
	}
	if err != nil {
		return action.Reply{}, err
	}
	j.config.Audit(audit.Entry{Actor: call.Session.Actor().Label(), Kind: "DECIDED", What: brief(entry), Result: "kept journal=" + entry.ID})
	j.config.Note(ctx, actorOf(entry).Conversation, "Change "+entry.ID+" was kept and will not revert.")
	return action.Reply{Text: "Kept. Change " + entry.ID + " will not revert."}, nil
}

func (j *Journal) toKeep(id string) (fuse.Entry, error) {
	if id != "" {
		return j.config.Fuse.Entry(strings.ToLower(id))
	}
	waiting := j.waiting()
	switch {
	case len(waiting) == 0:
		return fuse.Entry{}, errors.New("No change is waiting to be kept.")
	case slices.ContainsFunc(waiting, func(e fuse.Entry) bool { return e.Target != waiting[0].Target }):
		return fuse.Entry{}, errors.New("Changes on several machines are waiting. Name one, as /journal lists them: /keep ID.")
	}
	return waiting[0], nil
}

type toolArgs struct {
	Operation string `json:"operation" jsonschema:"list, preview (what an undo would do) or undo"`
	ID        string `json:"id,omitempty" jsonschema:"the journal entry; by default this person's last change that can be undone"`
}

// Tool returns the journal tool. It cannot keep a change: only a person knows
// whether they can still get in.
func (j *Journal) Tool() action.Tool {
	spec := action.ToolSpec{
		Name: "journal", Group: "security",
		Description: "List the changes made through Pipe, or undo one. An undo restores the backups and reloads the services concerned; prefer it to editing a change back by hand.",
	}
	return action.NewTool(spec, func(ctx context.Context, call action.Call, args toolArgs) (action.Reply, error) {
		switch args.Operation {
		case "list":
			list, err := j.list(2 * defaultCount)
			return action.Reply{Text: cmp.Or(list, "The journal is empty.")}, err
		case "preview", "undo":
			plan, err := j.undoPlan(call.Session.Actor(), args.ID)
			if err != nil {
				return action.Reply{}, err
			}
			plan.DryRun = args.Operation == "preview"
			return call.Do(ctx, plan), nil
		default:
			return action.Reply{}, fmt.Errorf("unknown operation %q: use list, preview or undo", args.Operation)
		}
	})
}
