package telegram

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	maxCommands    = 100
	maxCommandName = 32
	maxCommandHelp = 256
)

// menuScope is one person in one chat. Menus are set for each, so that
// strangers see none and viewers only theirs.
type menuScope struct{ chat, user int64 }

// offerMenu has a menu brought up to date, unless too many are waiting.
func (r *receiver) offerMenu(scope menuScope) {
	select {
	case r.menus <- scope:
	default:
	}
}

func (r *receiver) keepMenus(ctx context.Context) {
	shown := map[menuScope][]models.BotCommand{}
	update := func(scope menuScope) {
		commands := menuCommands(r.handler.Menu(chat.Person{Platform: Platform, ID: strconv.FormatInt(scope.user, 10)}))
		if !slices.Equal(commands, shown[scope]) && len(commands) > 0 && r.setMenu(ctx, scope, commands) {
			shown[scope] = commands
		}
	}
	if !chat.Sleep(ctx, chat.ConnectFirst) {
		return
	}
	for _, person := range r.config.People {
		if id, err := strconv.ParseInt(person, 10, 64); err == nil {
			update(menuScope{id, id})
		}
	}
	for {
		select {
		case scope := <-r.menus:
			update(scope)
		case <-ctx.Done():
			return
		}
	}
}

func (r *receiver) setMenu(ctx context.Context, scope menuScope, commands []models.BotCommand) bool {
	params := &bot.SetMyCommandsParams{Commands: commands, Scope: &models.BotCommandScopeChat{ChatID: scope.chat}}
	if scope.chat != scope.user {
		params.Scope = &models.BotCommandScopeChatMember{ChatID: scope.chat, UserID: scope.user}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := r.api.SetMyCommands(ctx, params)
	if err != nil {
		// This is usual for someone who has never written to the bot.
		r.log.Debug("could not set a command menu", "chat", scope.chat, "error", r.explain(err))
	}
	return err == nil
}

// menuCommands leaves out names that Telegram would refuse the whole menu for.
func menuCommands(items []chat.MenuItem) []models.BotCommand {
	var commands []models.BotCommand
	for _, item := range items {
		valid := item.Name != "" && len(item.Name) <= maxCommandName && strings.Trim(item.Name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
		if valid && len(commands) < maxCommands {
			commands = append(commands, models.BotCommand{Command: item.Name, Description: layout().Head(cmp.Or(item.Help, item.Name), maxCommandHelp)})
		}
	}
	return commands
}
