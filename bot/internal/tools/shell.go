// Package tools holds the built-in tools and the slash commands beside them.
// Like plugins, they reach a server only through their call's session.
package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/paths"
)

type executeArgs struct {
	Command              string `json:"command" jsonschema:"A bash command. There is no terminal, so nothing interactive and no follow mode."`
	Host                 bool   `json:"host,omitempty" jsonschema:"Run on the host when Pipe itself is in a container."`
	RequiresConfirmation bool   `json:"requires_confirmation,omitempty" jsonschema:"Ask the person even if the change is routine."`
}

// ExecuteCommand returns the execute_command tool.
func ExecuteCommand() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "execute_command", Group: action.CoreGroup,
		Description: "Run a shell command on the server. Reads run at once, routine changes are backed up and checked, and the rest waits for approval.",
	}, func(ctx context.Context, call action.Call, args executeArgs) (action.Reply, error) {
		if strings.TrimSpace(args.Command) == "" {
			return action.Reply{}, errors.New("command is empty; give the command to run")
		}
		plan := action.One(action.Action{Command: &action.Command{Script: args.Command}})
		plan.Ask = args.RequiresConfirmation
		if args.Host {
			plan.Steps[0].Target = action.HostTarget
		}
		return call.Do(ctx, plan), nil
	})
}

type directoryArgs struct {
	Path string `json:"path"`
}

// ChangeDirectory returns the change_directory tool.
func ChangeDirectory() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "change_directory", Group: action.CoreGroup,
		Description: "Set the directory in which later commands run and relative paths start.",
	}, changeDirectory)
}

func changeDirectory(ctx context.Context, call action.Call, args directoryArgs) (action.Reply, error) {
	path, home := strings.CutPrefix(args.Path, "~/")
	if args.Path == "~" {
		path, home = ".", true
	}
	quoted, err := syntax.Quote(path, syntax.LangPOSIX)
	if err != nil || path == "" {
		return action.Reply{}, fmt.Errorf("%q is not a usable path", args.Path)
	}
	if home {
		quoted = "~/" + quoted
	}
	command := &action.Command{Script: "realpath -- " + quoted + "/. && test -d " + quoted + "/."}
	if home || path[0] == '/' {
		command.Dir = "/" // The old directory may be gone.
	}
	reply := call.Do(ctx, action.One(action.Action{Command: command}))
	if reply.Outcome.Status != action.Done {
		return reply, nil
	}
	result := reply.Outcome.Last()
	dir := strings.TrimSuffix(result.Output, "\n")
	if result.ExitCode != 0 || !strings.HasPrefix(dir, "/") {
		return action.Reply{}, fmt.Errorf("%s is not a directory; list its parent to find the right name", args.Path)
	}
	if paths.Of(dir).Has(paths.Closed) {
		return action.Reply{}, fmt.Errorf("%s is closed to the file tools; name its files in a command instead", dir)
	}
	call.Session.SetDir(dir)
	return action.Reply{Text: "Now in " + dir}, nil
}
