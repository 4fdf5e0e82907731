package router

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/security/policy"
)

// commandLine is a slash command as typed.
type commandLine struct {
	name, text string
}

// parseCommand reports false for anything else, a path like /etc/hosts included.
func parseCommand(text string) (commandLine, bool) {
	text, slash := strings.CutPrefix(strings.TrimSpace(text), "/")
	end := strings.IndexFunc(text+" ", unicode.IsSpace)
	odd := func(c rune) bool { return c != '_' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	if !slash || end == 0 || strings.ContainsFunc(text[:end], odd) {
		return commandLine{}, false
	}
	return commandLine{name: canonical(text[:end]), text: strings.TrimSpace(text[end:])}, true
}

// canonical spells a name as Telegram's menus need it.
func canonical(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }

func (r *Router) commands(ctx context.Context) []action.SlashCommand {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(r.ownCommands(), r.Commands(ctx)), func(command action.SlashCommand) bool {
		taken := seen[canonical(command.Name)]
		seen[canonical(command.Name)] = true
		return taken
	})
}

// offered lists, by name, the commands that a role sees.
func (r *Router) offered(ctx context.Context, role policy.Role) []action.SlashCommand {
	commands := slices.DeleteFunc(r.commands(ctx), func(command action.SlashCommand) bool {
		return role == "" || command.Hidden || (command.AdminOnly && role != policy.Admin)
	})
	slices.SortFunc(commands, func(a, b action.SlashCommand) int { return strings.Compare(a.Name, b.Name) })
	return commands
}

// Command returns the slash command of that name, if there is one.
func (r *Router) Command(ctx context.Context, name string) (action.SlashCommand, bool) {
	for _, command := range r.commands(ctx) {
		if canonical(command.Name) == name {
			return command, true
		}
	}
	return action.SlashCommand{}, false
}

// IsCommand reports whether there is a command of that name, for any role.
func (r *Router) IsCommand(name string) bool {
	_, known := r.Command(r.queues.ctx, canonical(name))
	return known
}

// Menu implements chat.Handler.
func (r *Router) Menu(from chat.Person) []chat.MenuItem {
	var menu []chat.MenuItem
	for _, command := range r.offered(r.queues.ctx, r.People.Role(who(from))) {
		menu = append(menu, chat.MenuItem{Name: canonical(command.Name), Help: command.Help})
	}
	return menu
}

// command runs a slash command, or continues it after an approval.
func (x *exchange) command(ctx context.Context, line commandLine, resume *action.Resume) {
	command, known := x.Command(ctx, line.name)
	switch {
	case !known:
		x.fail(ctx, x.noSuchCommand(ctx, x.session.Actor().Role, line.name))
		return
	case command.AdminOnly && !x.session.Actor().IsAdmin():
		x.fail(ctx, fmt.Errorf("/%s is for admins, and you are a viewer.", line.name))
		return
	}
	reply, err := command.Run(ctx, action.Call{Session: x.session, Text: line.text, Resume: resume})
	if err == nil && reply.Outcome != nil && len(reply.Outcome.Results) == 0 && !reply.Waiting() {
		err = ctx.Err()
	}
	if err != nil {
		x.fail(ctx, err)
		return
	}
	if reply.Waiting() {
		_, err := x.DB.Exec(ctx, `INSERT OR REPLACE INTO continuations (approval, command, state) VALUES (?, ?, ?)`,
			reply.Outcome.Approval, "/"+line.name+" "+line.text, reply.State)
		if err != nil {
			x.Log.Error("cannot store a waiting command", "error", err)
		}
	}
	if reply.Outcome == nil && reply.Text+reply.Verbatim+reply.Prompt == "" && len(reply.Files) == 0 {
		reply.Text = "Done."
	}
	switch {
	case reply.Prompt == "" || reply.Waiting():
		x.reply(ctx, reply)
	case command.Immediate:
		x.fail(ctx, errors.New("An immediate command cannot start a model turn."))
	default:
		x.Tell(ctx, x.to, chat.Reply, reply)
		x.converse(ctx, x.Redact(reply.Prompt), reply.Quoted)
	}
}

// takeContinuation returns, at most once, the command that waits for an approval.
func (r *Router) takeContinuation(ctx context.Context, approval string) (line commandLine, state []byte, found bool) {
	var text string
	if r.DB.Row(ctx, `DELETE FROM continuations WHERE approval = ? RETURNING command, state`, approval).Scan(&text, &state) != nil {
		return line, nil, false
	}
	line, found = parseCommand(text)
	return line, state, found
}

// CommandNames lists every slash command, hidden ones included.
func (r *Router) CommandNames(ctx context.Context) []string {
	var names []string
	for _, command := range r.commands(ctx) {
		names = append(names, canonical(command.Name))
	}
	return names
}
