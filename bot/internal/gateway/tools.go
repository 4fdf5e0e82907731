package gateway

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/tools"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	maxWait   = 50 * time.Second
	pollEvery = 200 * time.Millisecond
)

type tool struct {
	action.Tool
	changes bool
}

func (g *Gateway) listTools() []tool {
	spec := func(name, description string) action.ToolSpec {
		return action.ToolSpec{Name: name, Description: description}
	}
	page := func(name, command, description string) tool {
		return tool{Tool: action.NewTool(spec(name, description), func(ctx context.Context, call action.Call, _ struct{}) (action.Reply, error) {
			return g.slash(ctx, call, command, "")
		})}
	}
	return []tool{
		{Tool: action.NewTool(spec("run_command", "Run a shell command. A read runs at once; a change waits for an admin's approval, and is then backed up and verified."), runCommand), changes: true},
		{Tool: action.NewTool(spec("get_approval", "Find out what became of a change that you asked for."), g.getApproval)},
		{Tool: tools.ReadFile()},
		page("server_status", "status", "Show load, memory, disks, failed services and open alerts."),
		{Tool: action.NewTool(spec("server_changes", "Show what changed on the server lately."), g.changes)},
		page("infra_map", "map", "Draw the server's domains, proxies, containers, services and ports."),
		page("health_checks", "health", "Check sites, certificates and backups now."),
		page("security_audit", "audit", "Score the server's security, with a fix for each finding."),
		page("journal", "journal", "List the changes made through Pipe."),
		{Tool: action.NewTool(spec("ask_pipe", "Ask Pipe's own agent, which knows this server and can only read."), g.ask)},
	}
}

type commandArgs struct {
	Command string `json:"command" jsonschema:"A bash command. There is no terminal."`
	Target  string `json:"target,omitempty" jsonschema:"One of Pipe's targets; leave out for its own server."`
}

func runCommand(ctx context.Context, call action.Call, args commandArgs) (action.Reply, error) {
	if strings.TrimSpace(args.Command) == "" {
		return action.Reply{}, errors.New("command is empty; give the command to run")
	}
	return call.Do(ctx, action.One(action.Action{Target: args.Target, Command: &action.Command{Script: args.Command}})), nil
}

type approvalArgs struct {
	ID          string `json:"id" jsonschema:"The id that run_command returned."`
	WaitSeconds int    `json:"wait_seconds,omitempty" jsonschema:"How long to wait for the result, up to 50."`
}

func (g *Gateway) getApproval(ctx context.Context, call action.Call, args approvalArgs) (action.Reply, error) {
	deadline := time.Now().Add(min(time.Duration(args.WaitSeconds)*time.Second, maxWait))
	for {
		approval, err := g.Broker.Get(ctx, args.ID)
		if errors.Is(err, broker.ErrUnknown) || (err == nil && approval.Actor.Conversation != call.Session.Actor().Conversation) {
			err = errors.New("you have no approval with that id; use the one that run_command returned")
		}
		if err != nil || approval.Settled() || !time.Now().Before(deadline) {
			return action.Reply{Outcome: &approval.Outcome}, err
		}
		select {
		case <-ctx.Done():
			return action.Reply{}, ctx.Err()
		case <-time.After(pollEvery):
		}
	}
}

type changesArgs struct {
	Period string `json:"period,omitempty" jsonschema:"How far back, as in 24h or 3d."`
}

func (g *Gateway) changes(ctx context.Context, call action.Call, args changesArgs) (action.Reply, error) {
	return g.slash(ctx, call, "changes", args.Period)
}

// slash answers with what a person would get for a slash command.
func (g *Gateway) slash(ctx context.Context, call action.Call, name, text string) (action.Reply, error) {
	command, known := g.Command(ctx, name)
	switch {
	case !known:
		return action.Reply{}, fmt.Errorf("this Pipe has no /%s, because its plugin is turned off; use run_command instead", name)
	case command.AdminOnly && !call.Session.Actor().IsAdmin():
		return action.Reply{}, errors.New("this needs an admin's token")
	}
	return command.Run(ctx, action.Call{Session: call.Session, Text: text})
}

type askArgs struct {
	Question string `json:"question"`
}

func (g *Gateway) ask(ctx context.Context, call action.Call, args askArgs) (action.Reply, error) {
	if strings.TrimSpace(args.Question) == "" {
		return action.Reply{}, errors.New("question is empty; say what you want to know")
	}
	actor := call.Session.Actor()
	actor.Role = policy.Viewer
	if !g.setAsking(actor.Conversation.Person, true) {
		return action.Reply{}, errors.New("your previous question is still being answered; wait for it")
	}
	defer g.setAsking(actor.Conversation.Person, false)
	input := agent.Input{Text: action.Clip(g.Redact(args.Question), action.ResultLimit)}
	result, err := g.Agent.Run(ctx, g.Gate.Session(actor, nil, nil), input, nil)
	return action.Reply{Text: result.Answer}, err
}

// setAsking reports whether that changed the agent's state.
func (g *Gateway) setAsking(id string, asking bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	was := g.asking[id]
	if delete(g.asking, id); asking {
		g.asking[id] = true
	}
	return was != asking
}
