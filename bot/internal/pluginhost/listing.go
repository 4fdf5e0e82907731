package pluginhost

import (
	"context"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// ListCommand returns /plugins. It only shows: adding takes a shell on the server.
func (h *Host) ListCommand() action.SlashCommand {
	return action.SlashCommand{
		Name: "plugins", Usage: "[name]", Help: "List the plugins, or show what one may do", Immediate: true,
		Run: func(ctx context.Context, call action.Call) (action.Reply, error) {
			text, err := h.Listing(ctx, strings.TrimSpace(call.Text))
			return action.Reply{Verbatim: h.config.Redact(text)}, err
		},
	}
}

// Listing describes the named plugin in full or, without a name, all in brief.
func (h *Host) Listing(ctx context.Context, name string) (string, error) {
	infos, err := h.List(ctx)
	if err != nil {
		return "", err
	}
	var entries, names []string
	for _, info := range infos {
		if info.Name == name {
			return info.Details(), nil
		}
		entries, names = append(entries, info.brief()), append(names, info.Name)
	}
	switch {
	case len(infos) == 0:
		return "No plugins are installed. Add one with: pipe plugin add BINARY", nil
	case name != "":
		return "", fmt.Errorf("No plugin is named %q. There are: %s.", oneLine(name, maxLabel), strings.Join(names, ", "))
	}
	return strings.Join(entries, "\n"), nil
}

func (i Info) heading() string {
	traits := []string{"added"}
	if i.Bundled {
		traits[0] = "bundled"
	}
	if !i.Enabled {
		traits = append(traits, "turned off")
	}
	if i.Running {
		traits = append(traits, "running")
	}
	return strings.TrimSpace(i.Name+" "+i.Version) + " (" + strings.Join(traits, ", ") + ")"
}

func (i Info) brief() string {
	lines := []string{i.heading()}
	if i.Description != "" {
		lines = append(lines, i.Description)
	}
	for _, problem := range i.Problems {
		lines = append(lines, "⚠ "+problem)
	}
	return strings.Join(lines, "\n  ")
}

// Details lists all that the plugin offers and may do, as plain text.
func (i Info) Details() string {
	text := i.brief() + "\n  " + i.Path
	if i.SHA256 != "" {
		text += "\n  SHA-256 " + i.SHA256
	}
	for _, part := range []struct {
		title string
		lines []string
	}{
		{"Tools:", i.Tools}, {"Commands:", i.Commands}, {"Periodic jobs:", i.Jobs}, {"It may:", i.Grants},
		{"It needs your TRUST for these, which go beyond the usual rules:", i.Trust},
	} {
		if len(part.lines) > 0 {
			text += "\n\n" + part.title + "\n  " + strings.Join(part.lines, "\n  ")
		}
	}
	if len(i.Grants)+len(i.Trust) == 0 && i.SHA256 != "" {
		text += "\n\nIt has no grants: it can only compute and keep its own files."
	}
	return text
}
