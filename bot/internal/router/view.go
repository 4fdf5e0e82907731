package router

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// View runs an immediate slash command and returns its reply instead of sending it.
func (r *Router) View(ctx context.Context, at chat.Address, from chat.Person, text string) (chat.Message, error) {
	actor := r.actor(at, from, time.Now())
	line, _ := parseCommand(text)
	command, known := r.Command(ctx, line.name)
	switch {
	case !known:
		return chat.Message{}, fmt.Errorf("There is no /%s here; the plugin that brings it may be off.", action.Shorten(line.name, 32))
	case actor.Role == "" || command.AdminOnly && !actor.IsAdmin():
		return chat.Message{}, fmt.Errorf("/%s is for admins.", line.name)
	case !command.IsImmediate(line.text):
		return chat.Message{}, errors.New("That command belongs in the conversation.")
	}
	session := r.Gate.Session(actor, &r.queues.get(actor.Conversation).scope, nil)
	reply, err := command.Run(ctx, action.Call{Session: session, Text: line.text})
	if err != nil {
		return chat.Message{}, err
	}
	return r.compose(ctx, chat.Reply, reply), nil
}

// Yolo reports whether the person has turned questions off in that place.
func (r *Router) Yolo(at chat.Address, from chat.Person) bool {
	return r.queues.get(r.actor(at, from, time.Now()).Conversation).scope.Yolo()
}
