package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

type routineArgs struct {
	Operation string `json:"operation" jsonschema:"list, add (also to replace), remove, pause, resume, run (now) or last (its latest report)"`
	Name      string `json:"name,omitempty" jsonschema:"lower case with dashes"`
	Schedule  string `json:"schedule,omitempty" jsonschema:"five cron fields in Pipe's time zone, @hourly, or @daily, @weekly or @monthly, which run at 07:00"`
	Task      string `json:"task,omitempty" jsonschema:"what to check and what counts as a problem; the worker knows nothing of this conversation"`
	Target    string `json:"target,omitempty" jsonschema:"leave out for this server"`
	Notify    string `json:"notify,omitempty" jsonschema:"always (the default) or problems"`
}

func (s *Scheduler) routineTool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "routine_manage", Group: toolGroup,
		Description: "Manage routines: recurring read-only checks by a worker, reported in this chat. For a recurring change use cron_manage.",
	}, func(ctx context.Context, call action.Call, args routineArgs) (action.Reply, error) {
		name := strings.ToLower(args.Name)
		if args.Operation != "add" {
			return s.manage(ctx, call, args.Operation, name)
		}
		content, err := json.Marshal(routine{
			Schedule: strings.Join(strings.Fields(args.Schedule), " "), Task: strings.TrimSpace(args.Task), Target: args.Target, Notify: args.Notify,
		})
		if err != nil {
			return action.Reply{}, err
		}
		return call.Do(ctx, change("add", name, string(content))), nil
	})
}

func (s *Scheduler) routinesCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	switch words := strings.Fields(strings.ToLower(call.Text)); len(words) {
	case 0:
		return s.list(ctx)
	case 2:
		return s.manage(ctx, call, words[0], words[1])
	default:
		return action.Reply{}, errors.New("Use /routines alone, or with run, last, pause, resume or remove and a name. To add one, tell Pipe what to check and when.")
	}
}

func (s *Scheduler) manage(ctx context.Context, call action.Call, operation, name string) (action.Reply, error) {
	switch operation {
	case "list":
		return s.list(ctx)
	case "remove", "pause", "resume":
		return call.Do(ctx, change(operation, name, "")), nil
	case "run":
		return s.runNow(ctx, call.Session, name)
	case "last":
		last, err := s.lastReport(ctx, name)
		call.Session.Taint()
		return action.Reply{Text: fmt.Sprintf("Routine `%s`: %s.", name, last), Verbatim: last.report}, err
	default:
		return action.Reply{}, fmt.Errorf("%.40q is not something to do with a routine. Use run, last, pause, resume or remove.", operation)
	}
}

func change(operation, name, content string) action.Plan {
	return action.One(action.Action{Registry: &action.Registry{Name: Registry, Operation: operation, Key: name, Content: content}})
}

// runNow runs a routine for whoever asks, and leaves its timetable alone.
func (s *Scheduler) runNow(ctx context.Context, session action.Session, name string) (action.Reply, error) {
	r, err := s.routine(name)
	if err = cmp.Or(checkOwner(session.Actor()), err, r.broken); err != nil {
		return action.Reply{}, err
	}
	if claimed, err := s.claim(ctx, name, time.Time{}); !claimed {
		return action.Reply{}, cmp.Or(err, fmt.Errorf("%s is running now. /routines shows when it has finished.", name))
	}
	result := run{status: interrupted}
	defer func() { s.release(ctx, name, result) }()
	performed := s.perform(ctx, session, r)
	if ctx.Err() != nil {
		return action.Reply{}, ctx.Err()
	}
	result = performed
	return action.Reply{Text: fmt.Sprintf("Routine `%s`: %s.", name, result.status), Verbatim: result.report}, nil
}

func (s *Scheduler) lastReport(ctx context.Context, name string) (run, error) {
	_, missing := s.routine(name)
	runs, err := s.lastRuns(ctx)
	return runs[name], cmp.Or(missing, err)
}

// fixCommand hands the latest report to the model as data, so every change asks.
func (s *Scheduler) fixCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	last, err := s.lastReport(ctx, call.Text)
	if err != nil {
		return action.Reply{}, err
	}
	if last.status == fine || last.report == "" {
		return action.Reply{Text: fmt.Sprintf("There is no problem on record. Routine `%s`: %s.", call.Text, last)}, nil
	}
	return action.Reply{Prompt: "The routine " + call.Text + " reported a problem. Confirm it, find the cause and fix it.", Quoted: last.report}, nil
}

func (r run) String() string {
	if r.status == "" {
		return "not run yet"
	}
	return fmt.Sprintf("%s (%s)", r.status, stamp(r.started))
}

func (s *Scheduler) list(ctx context.Context) (action.Reply, error) {
	all, unreadable := s.routines()
	runs, err := s.lastRuns(ctx)
	if err = cmp.Or(unreadable, err); err != nil || len(all) == 0 {
		return action.Reply{Text: `There are no routines. Ask for one, as in "check the backups every morning".`}, err
	}
	var entries []string
	for _, r := range all {
		if r.broken != nil {
			entries = append(entries, r.name+": "+r.state(runs))
			continue
		}
		next := "paused"
		if !r.Paused {
			next = stamp(r.timetable.next(s.now()))
		}
		entries = append(entries, fmt.Sprintf("%s: %s on %s, reports %s to %s\n  Last: %s\n  Next: %s\n  %s",
			r.name, r.Schedule, cmp.Or(r.Target, "this server"), r.reporting(), r.Owner.Who(), runs[r.name], next, r.Task))
	}
	return action.Reply{Text: "**Routines**", Verbatim: strings.Join(entries, "\n\n")}, nil
}

func (r routine) state(runs map[string]run) string {
	switch {
	case r.broken != nil:
		return "does not run, as its file is damaged: " + r.broken.Error()
	case r.Paused:
		return "paused"
	default:
		return runs[r.name].String()
	}
}

// ReportLines gives each routine's last status, for the morning report.
func (s *Scheduler) ReportLines(ctx context.Context) []string {
	all, unreadable := s.routines()
	runs, err := s.lastRuns(ctx)
	if err = cmp.Or(unreadable, err); err != nil {
		return []string{"The routines cannot be read: " + err.Error()}
	}
	var lines []string
	for _, r := range all {
		lines = append(lines, "Routine "+r.name+": "+r.state(runs))
	}
	return lines
}
