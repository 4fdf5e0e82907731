package pluginhost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
)

// Tools lists the tools of the plugins installed now. It waits while a new
// or updated bundled plugin describes itself, and so do Commands and Sections.
func (h *Host) Tools(ctx context.Context) []action.Tool {
	var tools []action.Tool
	taken := slices.Clone(h.config.Taken().Tools)
	for _, p := range h.usable(ctx) {
		for _, t := range p.manifest.GetTools() {
			if slices.Contains(taken, t.GetName()) {
				continue
			}
			taken = append(taken, t.GetName())
			spec := action.ToolSpec{Name: t.GetName(), Description: t.GetDescription(), Group: p.name, Schema: json.RawMessage(t.GetSchema())}
			// A stranger cannot put its text into every model request by joining a group.
			if p.bundled {
				spec.Group = cmp.Or(t.GetGroup(), p.name)
			}
			tools = append(tools, &tool{host: h, plugin: p, spec: spec})
		}
	}
	return tools
}

type tool struct {
	host   *Host
	plugin *plugin
	spec   action.ToolSpec
}

func (t *tool) Spec() action.ToolSpec { return t.spec }

func (t *tool) Call(ctx context.Context, from action.Call) (action.Reply, error) {
	reply, _, err := t.host.call(ctx, t.plugin, &wire.Start{Kind: wire.Start_KIND_TOOL, Name: t.spec.Name}, from)
	return reply, err
}

// Commands lists the slash commands of the plugins installed now.
func (h *Host) Commands(ctx context.Context) []action.SlashCommand {
	var commands []action.SlashCommand
	taken := slices.Clone(h.config.Taken().Commands)
	for _, p := range h.usable(ctx) {
		for _, c := range p.manifest.GetCommands() {
			if !slices.Contains(taken, c.GetName()) {
				taken = append(taken, c.GetName())
				commands = append(commands, h.command(p, c))
			}
		}
	}
	return commands
}

func (h *Host) command(p *plugin, c *wire.Command) action.SlashCommand {
	return action.SlashCommand{
		Name: c.GetName(), Usage: oneLine(c.GetUsage(), maxTitle), Help: oneLine(c.GetHelp(), maxTitle),
		Immediate: c.GetImmediate(), AdminOnly: c.GetAdminOnly(), Hidden: c.GetHidden(),
		Run: func(ctx context.Context, from action.Call) (action.Reply, error) {
			if c.GetAdminOnly() && !from.Session.Actor().IsAdmin() {
				return action.Reply{}, fmt.Errorf("Only an admin can use /%s.", c.GetName())
			}
			if c.GetImmediate() {
				// It runs beside the conversation's turn, where nothing may ask or change.
				from.Session = from.Session.Background("plugin:" + p.name)
			}
			reply, _, err := h.call(ctx, p, &wire.Start{Kind: wire.Start_KIND_COMMAND, Name: c.GetName()}, from)
			return reply, err
		},
	}
}

// call makes one call of any kind.
func (h *Host) call(ctx context.Context, p *plugin, start *wire.Start, from action.Call) (action.Reply, []Finding, error) {
	c, encoded, err := h.invoke(ctx, p, start, from)
	reply, err := c.reply(encoded, err)
	// The gate leaves a plugin's background reads out of the log; this line stands for them.
	if from.Session.Actor().Origin == policy.Background && (c.spent.plans > 0 || start.GetKind() == wire.Start_KIND_JOB) {
		result := fmt.Sprintf("requests=%d", c.spent.plans)
		if err != nil {
			result += " FAILED"
		}
		c.audit(audit.Safe, start.GetName(), result)
	}
	return reply, c.findings(encoded.GetFindings()), err
}
