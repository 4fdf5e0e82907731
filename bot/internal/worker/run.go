package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// runTool is a worker's one tool. It has no argument that could name another
// target, and a worker makes its calls one at a time.
type runTool struct {
	target    string
	proposals []string
}

type runArgs struct {
	Command string `json:"command" jsonschema:"A shell command. There is no terminal, so nothing interactive and no follow mode."`
}

func (r *runTool) tool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "run", Description: "Run a read on your machine. Anything else is recorded as a proposal.",
	}, func(ctx context.Context, call action.Call, args runArgs) (action.Reply, error) {
		if strings.TrimSpace(args.Command) == "" {
			return action.Reply{}, errors.New("command is empty; give the command to run")
		}
		reply := call.Do(ctx, action.One(action.Action{Target: r.target, Command: &action.Command{Script: args.Command}}))
		if reply.Outcome.Status == action.Proposed && !slices.Contains(r.proposals, args.Command) {
			r.proposals = append(r.proposals, args.Command)
		}
		return reply, nil
	})
}

// describeProposals lists, in about limit bytes, the commands that were not
// run. One that does not fit is left out whole, since half a command is another command.
func describeProposals(proposals []string, target string, limit int) string {
	if len(proposals) == 0 {
		return ""
	}
	text := "\nProposed, and not run. If you agree, use remote_exec on " + target + ":"
	if target == "" {
		text = "\nProposed, and not run. If you agree, use execute_command:"
	}
	omitted := 0
	for _, command := range proposals {
		if line := "\n- " + command; len(text)+len(line) <= limit {
			text += line
		} else {
			omitted++
		}
	}
	if omitted > 0 {
		text += fmt.Sprintf("\n(%d more did not fit; ask this worker alone for them)", omitted)
	}
	return text
}
