package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/audit"
)

type reminderArgs struct {
	Operation string `json:"operation" jsonschema:"add, list (which also tells the time) or cancel"`
	When      string `json:"when,omitempty" jsonschema:"a delay such as 1h30m or 2d, or in Pipe's time zone 18:00, tomorrow 09:00 or YYYY-MM-DD HH:MM"`
	Text      string `json:"text,omitempty" jsonschema:"what to say then"`
	Task      string `json:"task,omitempty" jsonschema:"instead of text: what a read-only worker should check then"`
	Target    string `json:"target,omitempty" jsonschema:"where the task runs; leave out for this server"`
	ID        int64  `json:"id,omitempty" jsonschema:"the one to cancel"`
}

func (s *Scheduler) reminderTool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "reminder", Group: toolGroup,
		Description: "Write to this chat once, later: with a text, or with the result of a read-only check. It is your only way to come back to something.",
	}, func(ctx context.Context, call action.Call, args reminderArgs) (action.Reply, error) {
		switch actor := call.Session.Actor(); args.Operation {
		case "add":
			return s.addReminder(ctx, actor, args)
		case "list":
			return s.listReminders(ctx, actor)
		case "cancel":
			r, err := s.cancel(ctx, actor, args.ID)
			if err != nil {
				return action.Reply{}, err
			}
			s.tell(ctx, actor.Conversation, fmt.Sprintf("Reminder %d is cancelled", r.id), r.Text)
			return action.Reply{Text: "Cancelled."}, nil
		default:
			return action.Reply{}, fmt.Errorf("unknown operation %q: use add, list or cancel", args.Operation)
		}
	})
}

// addReminder shows the person the time and the text itself, whatever the model goes on to say.
func (s *Scheduler) addReminder(ctx context.Context, actor action.Actor, args reminderArgs) (action.Reply, error) {
	r := reminder{Owner: actor.Conversation, Text: strings.TrimSpace(cmp.Or(args.Task, args.Text)), IsTask: args.Task != "", Target: args.Target}
	if (args.Text == "") == (args.Task == "") || r.Target != "" && !r.IsTask {
		return action.Reply{}, errors.New("give either text, or a task with an optional target")
	}
	var err error
	r.due, err = parseWhen(args.When, s.now())
	if err = cmp.Or(checkOwner(actor), err, checkTask(r.Text), s.checkWork(r.Target, r.Text)); err != nil {
		return action.Reply{}, err
	}
	if r.id, err = s.store(ctx, r); err != nil {
		return action.Reply{}, err
	}
	s.record(actor, r, "set")
	set := fmt.Sprintf("Reminder %d is set for %s", r.id, stamp(r.due))
	s.tell(ctx, r.Owner, set, r.what(), action.Button{Label: "Cancel", Command: fmt.Sprint("reminders cancel ", r.id)})
	return action.Reply{Text: set + ", and the person has been told."}, nil
}

func (r reminder) what() string {
	if r.IsTask {
		return "Read-only task on " + cmp.Or(r.Target, "this server") + ": " + r.Text
	}
	return r.Text
}

func (s *Scheduler) record(actor action.Actor, r reminder, result string) {
	s.Audit(audit.Entry{Actor: actor.Label(), Kind: "SETTING", What: fmt.Sprintf("reminder %d for %s", r.id, stamp(r.due)), Result: result})
}

// waiting lists a person's reminders that have not fired.
func (s *Scheduler) waiting(ctx context.Context, actor action.Actor) ([]reminder, error) {
	all, err := s.reminders(ctx)
	return slices.DeleteFunc(all, func(r reminder) bool { return r.started || !s.SamePerson(r.Owner.Who(), actor.Conversation.Who()) }), err
}

func (s *Scheduler) listReminders(ctx context.Context, actor action.Actor) (action.Reply, error) {
	own, err := s.waiting(ctx, actor)
	var lines []string
	for _, r := range own {
		lines = append(lines, fmt.Sprintf("%d. %s\n  %s", r.id, stamp(r.due), action.Shorten(r.what(), 300)))
	}
	text := "You have no reminders."
	if len(own) > 0 {
		text = "Your reminders; `/reminders cancel ID` drops one."
	}
	return action.Reply{Text: text + " It is now " + stamp(s.now()) + ".", Verbatim: strings.Join(lines, "\n")}, err
}

func (s *Scheduler) cancel(ctx context.Context, actor action.Actor, id int64) (reminder, error) {
	own, err := s.waiting(ctx, actor)
	if i := slices.IndexFunc(own, func(r reminder) bool { return r.id == id }); i >= 0 {
		var dropped bool
		if dropped, err = s.drop(ctx, own[i]); dropped {
			s.record(actor, own[i], "cancelled")
			return own[i], nil
		}
	}
	return reminder{}, cmp.Or(err, fmt.Errorf("You have no reminder %d waiting. /reminders lists yours.", id))
}

func (s *Scheduler) remindersCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	if call.Text == "" {
		return s.listReminders(ctx, call.Session.Actor())
	}
	number, cancels := strings.CutPrefix(strings.ToLower(call.Text), "cancel")
	id, err := strconv.ParseInt(strings.Trim(number, " #"), 10, 64)
	if !cancels || err != nil {
		return action.Reply{}, errors.New("Use /reminders, or /reminders cancel ID. To set one, tell Pipe what and when.")
	}
	_, err = s.cancel(ctx, call.Session.Actor(), id)
	return action.Reply{Text: fmt.Sprintf("Reminder %d is cancelled.", id)}, err
}
