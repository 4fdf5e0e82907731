package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
)

// listing shows the servers and the add-ons. It starts nothing, and quotes no server.
func (c *Client) listing(ctx context.Context) action.Reply {
	servers, broken := c.servers()
	var lines []string
	for _, s := range servers {
		lines = append(lines, s.name+": "+s.String(), "  "+c.describeState(ctx, s))
	}
	if broken != nil {
		lines = append(lines, broken.Error())
	}
	addons, err := settings.Addons(c.config.Catalogue)
	if err != nil {
		lines = append(lines, err.Error())
	}
	lines = append(lines, "", "Add-ons, for /mcp add NAME:")
	for _, addon := range addons {
		lines = append(lines, fmt.Sprintf("%s (%s, %s): %s", addon.Name, addon.Title, addon.Category, addon.Description))
	}
	return action.Reply{
		Text:     fmt.Sprintf("MCP servers: %d. `/mcp help` shows how to add and use one.", len(servers)),
		Verbatim: strings.TrimSpace(strings.Join(lines, "\n")),
	}
}

func (c *Client) describeState(ctx context.Context, s server) string {
	p, err := c.pinsOf(ctx, s)
	if err == nil {
		_, err = c.fill(s)
	}
	switch {
	case err != nil:
		return err.Error()
	case p.seen == nil:
		return "its tools are not known yet; send /mcp reload " + s.name
	case len(p.unapproved()) > 0:
		return fmt.Sprintf("%s; %d new or changed, which /mcp reload %s shows", p.count(), len(p.unapproved()), s.name)
	case s.AskAlways:
		return p.count() + "; every call asks"
	default:
		return p.count()
	}
}

func (p *pins) count() string {
	reads := 0
	for _, tool := range p.seen {
		if tool.ReadOnly {
			reads++
		}
	}
	return fmt.Sprintf("%d tools, %d of them read-only", len(p.seen), reads)
}

func (c *Client) toolListing(ctx context.Context, call action.Call, name string) (action.Reply, error) {
	s, p, err := c.find(ctx, name)
	if err != nil {
		return action.Reply{}, err
	}
	call.Session.Taint()
	lines, unapproved := []string{name + ": " + c.describeState(ctx, s)}, p.unapproved()
	for _, tool := range slices.Sorted(maps.Keys(p.seen)) {
		kind := "asks"
		if _, changed := unapproved[tool]; changed {
			kind = "new or changed"
		} else if p.seen[tool].ReadOnly && !s.AskAlways {
			kind = "reads"
		}
		lines = append(lines, fmt.Sprintf("%q (%s) %q", tool, kind, action.Shorten(p.seen[tool].Description, 80)))
	}
	return action.Reply{Verbatim: strings.Join(lines, "\n")}, nil
}

// describeSetup says what an add-on needs before it works.
func describeSetup(addon settings.Addon) []string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(addon.Secrets)) {
		lines = append(lines, name+" is "+addon.Secrets[name])
	}
	if addon.Login != "" {
		lines = append(lines, addon.Login)
	}
	return lines
}
