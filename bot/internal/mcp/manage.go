package mcp

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
)

const usage = `/mcp list
/mcp add ADD-ON
/mcp add NAME https://example.com/mcp
/mcp add NAME npx PACKAGE@VERSION [ARGS]
/mcp add {"mcpServers": {...}}
/mcp tools NAME
/mcp call NAME TOOL [JSON]
/mcp reload [NAME]
/mcp remove NAME

Write a secret as ${MCP_NAME}. Set it in a shell on the server, never here: pipe mcp secret MCP_NAME`

type manageArgs struct {
	Operation string `json:"operation" jsonschema:"list (servers and add-ons), add, remove or reload."`
	Name      string `json:"name,omitempty" jsonschema:"The server's name. To add an add-on, give only its name."`
	Config    string `json:"config,omitempty" jsonschema:"For add: the usual mcpServers JSON, or one server's: url and headers, or command (npx, uvx, docker) or image with args, env and state. askAlways makes reads ask too."`
}

func (c *Client) manageTool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "mcp_manage", Group: "mcp",
		Description: "List, add, remove or reload outside MCP servers (GitHub, Google, Outlook...), whose tools then form the group mcp:NAME. Adding and removing ask. " +
			"Write a secret only as ${MCP_NAME} and never ask for its value: the admin runs `pipe mcp secret MCP_NAME` on the server.",
	}, c.dispatch)
}

// Command returns /mcp, which works without a model.
func (c *Client) Command() action.SlashCommand {
	return action.SlashCommand{Name: "mcp", Usage: "list|add|remove|reload|tools|call ...", Help: "List, add or use outside MCP servers", Run: c.command}
}

func (c *Client) command(ctx context.Context, call action.Call) (action.Reply, error) {
	operation, rest := firstWord(call.Text)
	name, config := firstWord(rest)
	if strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "`") {
		name, config = "", rest
	}
	switch {
	case operation == "":
		return c.listing(ctx), nil
	case operation == "secret":
		return action.Reply{}, errors.New("Secrets are never set in a chat. Run pipe mcp secret MCP_NAME in a shell on the server, and replace any value that you sent here.")
	case operation == "tools" && name != "" && config == "":
		return c.toolListing(ctx, call, name)
	case operation == "call" && config != "":
		tool, args, hasArgs := strings.Cut(config, "{")
		service := action.Service{Server: name, Tool: strings.Trim(strings.TrimSpace(tool), `"`)}
		if hasArgs {
			service.Args = []byte("{" + args)
		}
		return use(ctx, call, service), nil
	case operation == opAdd && rest != "", config == "" && slices.Contains([]string{"list", "reload", opRemove}, operation):
		return c.dispatch(ctx, call, manageArgs{Operation: operation, Name: name, Config: config})
	default:
		return action.Reply{Verbatim: usage}, nil
	}
}

func firstWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	return text[:end], strings.TrimSpace(text[end:])
}

// dispatch serves both the tool and the slash command.
func (c *Client) dispatch(ctx context.Context, call action.Call, args manageArgs) (action.Reply, error) {
	if call.Resume != nil && call.Resume.Outcome.Status != action.Done {
		return action.Reply{Outcome: &call.Resume.Outcome}, nil
	}
	switch args.Operation {
	case "list":
		return c.listing(ctx), nil
	case opAdd:
		return c.add(ctx, call, args)
	case opRemove:
		return c.remove(ctx, call, args.Name)
	case "reload":
		return c.reload(ctx, call, args.Name)
	default:
		return action.Reply{}, errors.New("operation must be list, add, remove or reload")
	}
}

func change(operation, name, content string) action.Action {
	return action.Action{Registry: &action.Registry{Name: Registry, Operation: operation, Key: name, Content: content}}
}

// add asks once, and lists the tools as soon as it is approved, which pins them.
func (c *Client) add(ctx context.Context, call action.Call, args manageArgs) (action.Reply, error) {
	if call.Resume != nil {
		report, _ := c.refresh(ctx, call, strings.Fields(string(call.Resume.State)))
		if addon, err := c.addon(args.Name); err == nil && args.Config == "" {
			report = append(report, describeSetup(addon)...)
		}
		return action.Reply{Text: "Added.", Verbatim: strings.Join(report, "\n")}, nil
	}
	names, plan := []string{args.Name}, action.One(change(opInstall, args.Name, ""))
	if args.Config != "" {
		servers, err := settings.Parse(args.Name, args.Config)
		if err != nil {
			return action.Reply{}, err
		}
		if names, plan.Steps = slices.Sorted(maps.Keys(servers)), nil; len(names) > maxServers {
			return action.Reply{}, errors.New("that is more servers than Pipe takes; add those that you need")
		}
		for _, name := range names {
			plan.Steps = append(plan.Steps, change(opAdd, name, string(servers[name].Encode())))
		}
	}
	reply := call.Do(ctx, plan)
	reply.State = []byte(strings.Join(names, " "))
	return reply, nil
}

func (c *Client) remove(ctx context.Context, call action.Call, name string) (action.Reply, error) {
	const withState = "state"
	if call.Resume == nil {
		reply := call.Do(ctx, action.One(change(opRemove, name, "")))
		reply.State = []byte(opRemove)
		if s, _ := c.load(name); s.State {
			reply.State = []byte(withState)
		}
		return reply, nil
	}
	ctx, seat, leave, err := c.sit(ctx, name)
	if err != nil {
		return action.Reply{}, err
	}
	defer leave()
	if seat.close(); string(call.Resume.State) == withState {
		if err := c.config.Launcher.RemoveState(ctx, serviceName(name)); err != nil {
			return action.Reply{Text: "Removed `" + name + "`, but its state volume is left.", Verbatim: err.Error()}, nil
		}
	}
	return action.Reply{Text: "Removed `" + name + "`."}, nil
}

// reload restarts one server or all, and asks about the tools that have changed.
func (c *Client) reload(ctx context.Context, call action.Call, name string) (action.Reply, error) {
	names, err := []string{name}, error(nil)
	if name == "" {
		names, err = c.names()
	}
	if err != nil || len(names) == 0 {
		return c.listing(ctx), nil
	}
	if call.Resume != nil {
		return action.Reply{Text: "The tools are accepted.", Verbatim: string(call.Resume.State)}, nil
	}
	report, accept := c.refresh(ctx, call, names)
	if len(accept.Steps) == 0 {
		return action.Reply{Verbatim: strings.Join(report, "\n")}, nil
	}
	reply := call.Do(ctx, accept)
	reply.State = []byte(strings.Join(report, "\n"))
	return reply, nil
}

// refresh lists each server's tools. It returns a line for each, and the plan that accepts their changes.
func (c *Client) refresh(ctx context.Context, call action.Call, names []string) (report []string, accept action.Plan) {
	for _, name := range names {
		outcome := use(ctx, call, action.Service{Server: name, Operation: action.ListTools}).Outcome
		_, p, err := c.find(ctx, name)
		if outcome.Status != action.Done || err != nil {
			report = append(report, outcome.Message)
			continue
		}
		if report = append(report, name+": "+p.count()); len(p.unapproved()) > 0 {
			accept.Steps = append(accept.Steps, action.Action{Service: &action.Service{Server: name, Operation: action.AcceptTools}})
		}
	}
	return report, accept
}
