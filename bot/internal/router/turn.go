package router

import (
	"context"
	"errors"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
)

// converse gives the model a text, with the data that a command gave it and
// whatever came along in the message.
func (x *exchange) converse(ctx context.Context, text, data string) {
	files := x.Attachments.Read(ctx, x.session.Actor(), x.message.Attachments)
	notes := x.Redact(strings.Join(files.Notes, "\n"))
	if files.Refused > 0 && files.Refused == len(x.message.Attachments) {
		x.fail(ctx, errors.New(notes))
		return
	}
	if notes != "" {
		x.Sender.Post(x.to, chat.Say(notes))
	}
	input := files.Input
	input.Text = strings.TrimSpace(text + "\n" + input.Text)
	if files.Refused > 0 {
		input.Data = append(input.Data, agent.Data{Source: "notes on the attached files", Text: notes})
	}
	if data != "" {
		input.Data = append(input.Data, agent.Data{Source: "what the request is about", Text: data})
	}
	if x.message.Quoted != "" {
		input.Data = append(input.Data, agent.Data{Source: "forwarded or quoted message", Text: x.message.Quoted})
	}
	if input.Text == "" && len(input.Data)+len(input.Images) == 0 {
		x.fail(ctx, errors.New("There is nothing in that message that Pipe can read. Write a question, or /help."))
		return
	}
	x.runTurn(ctx, input)
}

func (x *exchange) runTurn(ctx context.Context, input agent.Input) {
	x.progress.reveal()
	result, err := x.Agent.Run(ctx, x.session.ForModel(), input, x.showUpdate(ctx))
	x.endTurn(ctx, result, err)
}

// resumeTurn continues the turn that waited for an approval.
func (x *exchange) resumeTurn(ctx context.Context, outcome action.Outcome) {
	if unanswered(outcome) || ctx.Err() != nil {
		if err := x.Agent.Abandon(context.WithoutCancel(ctx), x.conversation.id, outcome); err != nil {
			x.Log.Error("cannot close a waiting turn", "error", err)
		}
		return
	}
	x.progress.reveal()
	result, err := x.Agent.Resume(ctx, x.session, outcome, x.showUpdate(ctx))
	if errors.Is(err, agent.ErrNotWaiting) {
		err = errors.New("That request is " + string(outcome.Status) + ", but Pipe has lost its place in the conversation since. Write again to go on.")
	}
	x.endTurn(ctx, result, err)
}

func (x *exchange) endTurn(ctx context.Context, result agent.Result, err error) {
	if err != nil {
		x.fail(ctx, err)
		return
	}
	x.reply(ctx, action.Reply{Text: result.Answer})
}

func (x *exchange) showUpdate(ctx context.Context) func(agent.Update) {
	return func(update agent.Update) {
		if update.Text != "" {
			x.progress.add(gate.Event{Note: x.Redact(update.Text)})
		}
		x.Tell(ctx, x.to, chat.Reply, action.Reply{Files: update.Files, Buttons: update.Buttons})
	}
}
