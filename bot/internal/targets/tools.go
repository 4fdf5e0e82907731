package targets

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// Group is the group of tools that work on targets.
const Group = "fleet"

// maxBrief bounds the list in the system prompt, beyond which it holds names alone.
const maxBrief = 2000

type manageArgs struct {
	Operation string `json:"operation" jsonschema:"list, add, remove or test."`
	Target
}

type execArgs struct {
	Target               string `json:"target" jsonschema:"A target's name, or \"all\" for a read on every target."`
	Command              string `json:"command" jsonschema:"A shell command. On a cluster: one kubectl or helm command without --context, which may be piped into grep and the like."`
	RequiresConfirmation bool   `json:"requires_confirmation,omitempty" jsonschema:"Ask the person even if the change is routine."`
}

// Tools returns target_manage and remote_exec.
func (f *Fleet) Tools() []action.Tool {
	return []action.Tool{
		action.NewTool(action.ToolSpec{
			Name: "target_manage", Group: Group,
			Description: "List, add, remove or test targets: other servers over SSH, containers and Kubernetes clusters or pods. Adding and removing ask; adding a name again replaces it.",
		}, func(ctx context.Context, call action.Call, args manageArgs) (action.Reply, error) {
			return f.manage(ctx, call, args.Operation, args.Target)
		}),
		action.NewTool(action.ToolSpec{
			Name: "remote_exec", Group: Group,
			Description: "Run a command on a target, by the same rules as on this server, except that every file edit asks.",
		}, f.exec),
	}
}

func (f *Fleet) exec(ctx context.Context, call action.Call, args execArgs) (action.Reply, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return action.Reply{}, errors.New("command is empty; give the command to run")
	case args.Target == "":
		return action.Reply{}, errors.New("target is empty; name one, or use execute_command for this server")
	case args.Target == action.AllTargets:
		return f.RunAll(ctx, call.Session, args.Command, nil)
	}
	plan := action.One(action.Action{Target: args.Target, Command: &action.Command{Script: args.Command}})
	plan.Ask = args.RequiresConfirmation
	return call.Do(ctx, plan), nil
}

// manage serves both the tool and the slash command.
func (f *Fleet) manage(ctx context.Context, call action.Call, operation string, target Target) (action.Reply, error) {
	switch operation {
	case "list":
		return f.listing(), nil
	case "test":
		return f.test(ctx, call, target.Name)
	case opRemove:
		return call.Do(ctx, change(opRemove, target.Name, "")), nil
	case opAdd:
		return f.add(ctx, call, target)
	default:
		return action.Reply{}, errors.New("operation must be list, add, remove or test")
	}
}

// add makes first contact as soon as it is approved, which records the host key.
func (f *Fleet) add(ctx context.Context, call action.Call, target Target) (action.Reply, error) {
	if call.Resume == nil {
		content, err := json.Marshal(target)
		if err != nil {
			return action.Reply{}, err
		}
		reply := call.Do(ctx, change(opAdd, target.Name, string(content)))
		reply.State = []byte(opAdd)
		return reply, nil
	}
	if call.Resume.Outcome.Status != action.Done {
		return action.Reply{Outcome: &call.Resume.Outcome}, nil
	}
	reply, err := f.test(ctx, call, target.Name)
	reply.Text = "Added `" + target.Name + "`. A first test of it:"
	return reply, err
}

func (f *Fleet) test(ctx context.Context, call action.Call, name string) (action.Reply, error) {
	target, err := f.load(name)
	if err != nil {
		return action.Reply{}, err
	}
	script := "id; uname -snr"
	if target.IsCluster() {
		script = "kubectl version --request-timeout=10s"
	}
	f.forget(name)
	return call.Do(ctx, action.One(action.Action{Target: name, Command: &action.Command{Script: script}})), nil
}

func (f *Fleet) listing() action.Reply {
	targets, err := f.List()
	if len(targets) == 0 && err == nil {
		return action.Reply{Text: "There are no targets yet. An admin adds one as in `/target add web-1 ssh deploy@web-1.example.com`; `/target` shows the other kinds."}
	}
	lines := describe(targets, Target.String)
	if err != nil {
		lines = append(lines, err.Error())
	}
	return action.Reply{Text: fmt.Sprintf("Targets: %d", len(targets)), Verbatim: strings.Join(lines, "\n")}
}

func describe(targets []Target, line func(Target) string) []string {
	lines := make([]string, len(targets))
	for i, target := range targets {
		lines[i] = line(target)
	}
	return lines
}

// Brief lists the targets for the system prompt.
func (f *Fleet) Brief() string {
	targets, _ := f.List() // The listing shows what is broken.
	if text := strings.Join(describe(targets, Target.String), "\n"); len(text) <= maxBrief {
		return text
	}
	return strings.Join(describe(targets, func(t Target) string { return t.Name }), " ")
}

// Inspect implements executor.Inspector for server.QueryTargets.
func (f *Fleet) Inspect(context.Context, action.Actor, json.RawMessage) (json.RawMessage, error) {
	targets, err := f.List()
	if err != nil && len(targets) == 0 {
		return nil, err
	}
	answer := make([]server.Target, len(targets))
	for i, t := range targets {
		answer[i] = server.Target{Name: t.Name, Kind: string(t.Kind), Address: t.Address(), Description: t.Description, Cluster: t.IsCluster()}
	}
	return json.Marshal(answer)
}
