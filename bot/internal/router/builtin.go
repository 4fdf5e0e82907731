package router

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/security/audit"
)

// ownCommands are about the conversation itself.
func (r *Router) ownCommands() []action.SlashCommand {
	return []action.SlashCommand{
		{Name: "help", Usage: "[COMMAND]", Help: "List the commands, or explain one", Immediate: true, Run: r.help},
		{Name: "start", Immediate: true, Hidden: true, Run: r.overview},
		{Name: "new", Help: "Start a fresh conversation", Run: r.startAfresh},
		{Name: "yolo", Usage: "[on|off]", Help: "Run changes without asking, in this conversation", Immediate: true, AdminOnly: true, Run: r.yolo},
		{Name: "approvals", Help: "Show what waits for an answer", Immediate: true, Run: r.approvals},
		// Listed for menus only: enqueue acts on it before any queue.
		{Name: "stop", Help: "Stop the work under way"},
	}
}

func (r *Router) startAfresh(ctx context.Context, call action.Call) (action.Reply, error) {
	id := call.Session.Actor().Conversation
	if err := r.Agent.Reset(ctx, id); err != nil {
		return action.Reply{}, fmt.Errorf("The conversation could not be cleared: %w", err)
	}
	r.queues.get(id).scope.Reset()
	if call.Session.Yolo() {
		return action.Reply{Text: "Started a new conversation. YOLO is still on."}, nil
	}
	return action.Reply{Text: "Started a new conversation."}, nil
}

func (r *Router) yolo(_ context.Context, call action.Call) (action.Reply, error) {
	actor := call.Session.Actor()
	scope := &r.queues.get(actor.Conversation).scope
	switch setting := strings.ToLower(call.Text); {
	case setting == "on" && actor.Stale:
		return action.Reply{}, errors.New("That /yolo on was sent over 5 minutes ago, so it was ignored. Send it again if you still mean it.")
	case setting == "on" || setting == "off":
		scope.SetYolo(setting == "on")
		r.Audit(audit.Entry{Actor: actor.Label(), Kind: "SETTING", What: "yolo", Result: setting})
	case setting != "":
		return action.Reply{}, errors.New("Use /yolo on or /yolo off.")
	}
	if scope.Yolo() {
		return action.Reply{Text: "**YOLO is on** in this conversation: changes run without asking, still backed up and checked. It ends with /yolo off or a restart."}, nil
	}
	return action.Reply{Text: "YOLO is off: important changes ask first."}, nil
}

// stop cancels at once, and answers when the work has really ended.
func (r *Router) stop(_ context.Context, id action.Conversation, m message) error {
	wasBusy, dropped := r.queues.stop(r.queues.get(id))
	wasBusy = r.Gate.Stop(id) || wasBusy
	return r.queues.add(id, job{run: func(ctx context.Context, c *conversation) {
		defer r.conclude(ctx, c, m)
		answer := "Nothing was running."
		if withdrawn := r.settleOpen(ctx, c, "Stopped."); wasBusy || withdrawn {
			answer = "Stopped."
		}
		if dropped > 0 {
			answer += fmt.Sprintf(" Messages that were waiting (%d) were dropped.", dropped)
		}
		r.Sender.Post(m.At, chat.Say(answer))
	}})
}
