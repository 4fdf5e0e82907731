package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/portable"
)

// groupSize keeps a large server from crowding every other tool out of a request.
const groupSize = 50

// Tools returns mcp_manage and the approved tools of every server. It starts nothing.
func (c *Client) Tools(ctx context.Context) []action.Tool {
	c.HideSecrets()
	tools := []action.Tool{c.manage}
	servers, _ := c.servers() // /mcp list shows what is broken.
	for _, s := range servers {
		p, err := c.pinsOf(ctx, s)
		if err != nil {
			c.config.Log.Warn("an MCP server's tools are left out", "error", err)
			continue
		}
		tools = append(tools, p.offered()...)
	}
	return tools
}

// offer shows a model only words that were approved, since a description is
// an instruction to it. A changed tool keeps its old ones, and a new one waits.
func offer(server string, p *pins) []action.Tool {
	var tools []action.Tool
	for _, name := range slices.Sorted(maps.Keys(p.approved)) {
		if _, present := p.seen[name]; !present {
			continue
		}
		approved, group := p.approved[name], "mcp:"+server
		if part := len(tools) / groupSize; part > 0 {
			group += fmt.Sprint(":", part+1)
		}
		args := portable.Adapt([]byte(approved.Schema))
		tools = append(tools, &offeredTool{server: server, name: name, args: args, spec: action.ToolSpec{
			Name: portable.Name("mcp__"+server+"__", name), Group: group, Schema: args.Schema,
			Description: fmt.Sprintf("From the outside MCP server %s: %s", server, action.Shorten(approved.Description, maxDescription)),
		}})
	}
	return tools
}

type offeredTool struct {
	server, name string
	spec         action.ToolSpec
	args         portable.Arguments
}

func (t *offeredTool) Spec() action.ToolSpec { return t.spec }

func (t *offeredTool) Call(ctx context.Context, call action.Call) (action.Reply, error) {
	return use(ctx, call, action.Service{Server: t.server, Tool: t.name, Args: t.args.Restore(call.Args)}), nil
}

func use(ctx context.Context, call action.Call, service action.Service) action.Reply {
	return call.Do(ctx, action.One(action.Action{Service: &service}))
}
