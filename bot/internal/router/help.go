package router

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/spelling"
	"github.com/pipe-chatops/pipe/security/policy"
)

func (r *Router) help(ctx context.Context, call action.Call) (action.Reply, error) {
	name, role := canonical(strings.TrimPrefix(call.Text, "/")), call.Session.Actor().Role
	if name == "" {
		return r.overview(ctx, call)
	}
	for _, command := range r.offered(ctx, role) {
		if canonical(command.Name) == name {
			return action.Reply{Text: fmt.Sprintf("`%s`\n\n%s", strings.TrimSpace("/"+name+" "+command.Usage), command.Help)}, nil
		}
	}
	return action.Reply{}, r.noSuchCommand(ctx, role, name)
}

// overview has to fit a phone, so it leads with what a newcomer needs and
// leaves the arguments to /help COMMAND.
func (r *Router) overview(ctx context.Context, call action.Call) (action.Reply, error) {
	essentials := []string{"status", "run", "undo", "journal", "stop", "new"}
	first := make([]string, len(essentials))
	var rest, skills []string
	for _, command := range r.offered(ctx, call.Session.Actor().Role) {
		name := canonical(command.Name)
		line := fmt.Sprintf("- /%s: %s\n", name, command.Help)
		if i := slices.Index(essentials, name); i >= 0 {
			first[i] = line
		} else if command.Skill {
			skills = append(skills, "/"+name)
		} else {
			rest = append(rest, line)
		}
	}
	text := "Ask about this server in your own words, or use a command:\n\n" + strings.Join(first, "") + "\n**More**\n\n" + strings.Join(rest, "")
	if len(skills) > 0 {
		text += "\n**Skills:** " + strings.Join(skills, ", ") + "\n"
	}
	text += "\n`/help COMMAND` shows a command's arguments.\n"
	if call.Session.Actor().IsAdmin() {
		for _, hint := range r.Hints() {
			text += "\n" + hint + "\n"
		}
	}
	return action.Reply{Text: text}, nil
}

// noSuchCommand suggests only what the role is offered.
func (r *Router) noSuchCommand(ctx context.Context, role policy.Role, name string) error {
	var names []string
	for _, command := range r.offered(ctx, role) {
		names = append(names, canonical(command.Name))
	}
	name = action.Shorten(name, 32)
	// Any very short word is close to some name.
	if best, similar := spelling.Nearest(name, names); similar && len(name) > 2 {
		return fmt.Errorf("There is no /%s. Did you mean /%s?", name, best)
	}
	return fmt.Errorf("There is no /%s. /help lists the commands.", name)
}
