package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/security/redact"
)

// maxCronLine is where cron cuts a command off.
const maxCronLine = 990

type cronArgs struct {
	Operation string `json:"operation" jsonschema:"list, add or remove"`
	Schedule  string `json:"schedule,omitempty" jsonschema:"for add: five fields in that machine's time zone, or @reboot, @daily and so on"`
	Command   string `json:"command,omitempty" jsonschema:"for add: one line for sh, with absolute paths; for remove: text that only that job's line holds"`
	User      string `json:"user,omitempty" jsonschema:"whose crontab; by default Pipe's own user's"`
	Target    string `json:"target,omitempty" jsonschema:"a target's name, or host when Pipe is in a container; leave out for this server"`
}

func cronTool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "cron_manage", Group: toolGroup,
		Description: "List, add or remove a job in a user's crontab. A change asks and can be undone.",
	}, func(ctx context.Context, call action.Call, args cronArgs) (action.Reply, error) {
		if !slices.Contains([]string{"list", "add", "remove"}, args.Operation) {
			return action.Reply{}, fmt.Errorf("unknown operation %q: use list, add or remove", args.Operation)
		}
		table := crontab{call: call, target: args.Target, program: "crontab"}
		if args.User != "" {
			table.program += " -u " + sdk.Quote(args.User)
		}
		listed := call.Do(ctx, table.plan(table.program+" -l"))
		result := listed.Outcome.Last()
		if listed.Outcome.Status != action.Done || args.Operation == "list" {
			return listed, nil
		}
		// Writing on top of a table that could not be read would empty it.
		switch {
		case result.ExitCode == 0:
			table.lines = strings.Split(result.Output, "\n")
		case !strings.Contains(result.Output, "no crontab") && !strings.Contains(result.Output, "can't open"):
			return listed, errors.New("the crontab cannot be read, so it was left alone")
		}
		if args.Operation == "add" {
			return table.add(ctx, args.Schedule, strings.TrimSpace(args.Command))
		}
		return table.remove(ctx, strings.TrimSpace(args.Command))
	})
}

// crontab edits a table with pipelines that run on the machine, because the
// lines that Pipe has read are redacted and must not be written back.
type crontab struct {
	call            action.Call
	target, program string
	lines           []string
}

func (c crontab) plan(script string) action.Plan {
	return action.One(action.Action{Target: c.target, Command: &action.Command{Script: script}})
}

func (c crontab) add(ctx context.Context, schedule, command string) (action.Reply, error) {
	schedule = strings.Join(strings.Fields(schedule), " ")
	if err := checkCronSchedule(schedule); err != nil {
		return action.Reply{}, err
	}
	// Cron reads a bare % as the end of the command.
	command = strings.ReplaceAll(command, `\%`, "%")
	line := schedule + " " + strings.ReplaceAll(command, "%", `\%`)
	switch {
	case command == "" || len(line) > maxCronLine || strings.ContainsFunc(command, unicode.IsControl):
		return action.Reply{}, fmt.Errorf("the command must be one line of at most %d bytes; put anything longer in a script", maxCronLine)
	case slices.Contains(c.lines, line):
		return action.Reply{Text: "That job is there already."}, nil
	}
	// What may not run now may not run later either.
	trial := c.plan(command)
	trial.DryRun = true
	if reply := c.call.Do(ctx, trial); reply.Outcome.Status != action.Previewed {
		return reply, nil
	}
	return c.call.Do(ctx, c.plan(fmt.Sprintf("{ %[1]s -l 2>/dev/null; printf '%%s\\n' %[2]s; } | %[1]s -", c.program, sdk.Quote(line)))), nil
}

// checkCronSchedule accepts only what every common cron does.
func checkCronSchedule(schedule string) error {
	if slices.Contains([]string{"@reboot", "@hourly", "@daily", "@weekly", "@monthly", "@yearly"}, schedule) {
		return nil
	}
	if _, err := parseTimetable(schedule, time.UTC); err != nil {
		return err
	}
	if strings.ContainsAny(schedule, "?#@") {
		return fmt.Errorf("cron does not understand %q; use numbers, names, lists, ranges and steps", schedule)
	}
	return nil
}

func (c crontab) remove(ctx context.Context, part string) (action.Reply, error) {
	matches := slices.DeleteFunc(c.lines, func(line string) bool {
		return part == "" || !strings.Contains(line, part) || strings.HasPrefix(strings.TrimSpace(line), "#")
	})
	if matches = slices.Compact(matches); len(matches) != 1 {
		return action.Reply{}, fmt.Errorf("%d jobs hold that text, and exactly one must; list the table and quote more of the line", len(matches))
	}
	if redact.HasMarker(matches[0]) {
		return action.Reply{}, errors.New("that line holds a secret, so it cannot be shown for approval; the person has to remove it with crontab -e")
	}
	script := fmt.Sprintf("%[1]s -l | grep -qxF -e %[2]s && %[1]s -l | grep -vxF -e %[2]s | %[1]s -", c.program, sdk.Quote(matches[0]))
	return c.call.Do(ctx, c.plan(script)), nil
}
