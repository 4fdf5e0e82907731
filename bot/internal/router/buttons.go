package router

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// A button's data is one of these prefixes and a random id.
const (
	approvePrefix = "y:"
	denyPrefix    = "n:"
	commandPrefix = "c:"
)

// buttonLifetime matches the journal's, so that Undo works while it can.
const buttonLifetime = 14 * 24 * time.Hour

var errDeadButton = errors.New("This button has expired. Type the command instead; /help lists them.")

// Buttons stores the buttons' commands and returns what a chat may carry.
func (r *Router) Buttons(ctx context.Context, buttons []action.Button) []chat.Button {
	var stored []chat.Button
	for _, button := range buttons {
		id := strings.ToLower(rand.Text())
		_, err := r.DB.Exec(ctx, `INSERT INTO buttons (id, command, created) VALUES (?, ?, ?)`, id, button.Command, time.Now().UnixNano())
		if err != nil {
			r.Log.Error("cannot store a button", "error", err)
			continue
		}
		stored = append(stored, chat.Button{Label: r.Redact(button.Label), Data: commandPrefix + id})
	}
	return stored
}

func (r *Router) pruneButtons(ctx context.Context) error {
	_, err := r.DB.Exec(ctx, `DELETE FROM buttons WHERE created < ?`, time.Now().Add(-buttonLifetime).UnixNano())
	return err
}

// Press implements chat.Handler.
func (r *Router) Press(ctx context.Context, press chat.Press) string {
	m := message{Incoming: chat.Incoming{At: press.At, From: press.From, SentAt: time.Now(), Done: press.Done}, pressed: true}
	notice, err := r.press(ctx, press, m)
	if err != nil {
		if press.Done != nil {
			r.discard(ctx, m)
		}
		return r.Redact(err.Error())
	}
	return notice
}

// press leaves m's Done uncalled exactly when it returns an error.
func (r *Router) press(ctx context.Context, press chat.Press, m message) (string, error) {
	if !r.Knows(press.From) {
		return "", errors.New("This button is not for you.")
	}
	// A decision is taken once whatever happens, so a repeated one needs no
	// filter, which a crash could turn into a lost press.
	if id, ok := strings.CutPrefix(press.Data, approvePrefix); ok {
		return "Approved.", r.decide(ctx, m, id, r.Gate.Approve)
	}
	if id, ok := strings.CutPrefix(press.Data, denyPrefix); ok {
		return "Denied.", r.decide(ctx, m, id, r.Gate.Deny)
	}
	if !r.inbound.firstPress(ctx, press) {
		return "", errQueued
	}
	var command string
	if r.DB.Row(ctx, `SELECT command FROM buttons WHERE id = ?`, strings.TrimPrefix(press.Data, commandPrefix)).Scan(&command) != nil {
		return "", errDeadButton
	}
	m.Text = "/" + command
	if _, isCommand := parseCommand(m.Text); !isCommand {
		return "", errDeadButton
	}
	return "", r.enqueue(ctx, m)
}

func (r *Router) decide(ctx context.Context, m message, id string, decide func(context.Context, string, action.Actor) error) error {
	actor := r.actor(m.At, m.From, m.SentAt)
	if err := decide(ctx, id, actor); err != nil || m.Done == nil {
		return err
	}
	// Queued behind the work that the decision has just queued.
	return r.queues.add(actor.Conversation, job{run: func(ctx context.Context, c *conversation) { r.conclude(ctx, c, m) }})
}
