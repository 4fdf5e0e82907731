package router

import (
	"context"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/policy"
)

// StopCheck is consulted by /stop, with the text that follows the command.
// If it returns a question or an error, that is the answer and nothing stops.
type StopCheck func(ctx context.Context, actor action.Actor, text string) (*action.Reply, error)

// Notify tells whoever made a change, and their model, what has become of it.
func (r *Router) Notify(ctx context.Context, actor action.Actor, reply action.Reply) {
	for _, to := range r.witnesses(actor) {
		r.Tell(ctx, to, chat.Receipt, reply)
	}
	r.noteForModel(ctx, actor, reply.Text)
}

func (r *Router) noteForModel(ctx context.Context, actor action.Actor, text string) {
	if actor.Origin != policy.Outside {
		r.Agent.Note(ctx, actor.Conversation, r.Redact(text))
	}
}

// followReceipt sends what a change needs besides its receipt.
func (r *Router) followReceipt(ctx context.Context, receipt gate.Receipt) {
	result := receipt.Result
	if receipt.Late {
		// The output stays out: a note is not framed as data.
		r.noteForModel(ctx, receipt.Actor, fmt.Sprintf("The command that was left running has ended (exit code %d, failed: %t): %s",
			result.ExitCode, result.Failure != "", action.Shorten(result.Summary, 200)))
	}
	if result.RevertsAt.IsZero() {
		return
	}
	question := action.Reply{
		Text: fmt.Sprintf("**Still able to get in?** Try a new connection: an open one proves nothing. Without Keep, change %s reverts by itself in %s.",
			result.Entry, time.Until(result.RevertsAt).Round(time.Second)),
		Buttons: []action.Button{{Label: "Keep", Command: "keep " + result.Entry}},
	}
	for _, to := range r.witnesses(receipt.Actor) {
		r.Tell(ctx, to, chat.Receipt, question)
	}
}

// objectsToStop reports whether /stop has been answered without stopping anything.
func (r *Router) objectsToStop(ctx context.Context, m message, text string) bool {
	if r.BeforeStop == nil {
		return false
	}
	question, err := r.BeforeStop(ctx, r.actor(m.At, m.From, m.SentAt), text)
	switch {
	case err != nil:
		r.Sender.Post(m.At, chat.Say(r.Redact(err.Error())))
	case question != nil:
		r.Tell(ctx, m.At, chat.Reply, *question)
	default:
		return false
	}
	r.discard(ctx, m)
	return true
}
