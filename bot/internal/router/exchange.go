package router

import (
	"context"
	"database/sql"
	"errors"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
)

// exchange is one stretch of work in a conversation, with its session and its
// progress message.
type exchange struct {
	*Router
	conversation *conversation
	to           chat.Address
	session      *gate.Session
	progress     *progress
	startDir     string
	// message is empty when the exchange continues after an approval.
	message message
}

func (r *Router) newExchange(ctx context.Context, c *conversation, actor action.Actor) *exchange {
	c.restore.Do(func() {
		var dir string
		err := r.DB.Row(ctx, `SELECT dir FROM directories WHERE conversation = ?`, c.id.Key()).Scan(&dir)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			r.Log.Error("cannot read the working directory", "error", err)
		}
		c.scope.SetDir(dir)
	})
	x := &exchange{Router: r, conversation: c, to: addressOf(c.id), startDir: c.scope.Dir()}
	x.progress = newProgress(r.Sender, x.to)
	x.session = r.Gate.Session(actor, &c.scope, x.progress.add)
	return x
}

func (x *exchange) close(ctx context.Context) {
	x.progress.finish()
	if dir := x.session.Dir(); dir != x.startDir {
		_, err := x.DB.Exec(ctx, `INSERT OR REPLACE INTO directories (conversation, dir) VALUES (?, ?)`, x.conversation.id.Key(), dir)
		if err != nil {
			x.Log.Error("cannot store the working directory", "error", err)
		}
	}
}

// reply ends the progress message and sends the answer.
func (x *exchange) reply(ctx context.Context, reply action.Reply) {
	x.progress.finish()
	x.Tell(ctx, x.to, chat.Reply, reply)
}

// fail tells the person why their request came to nothing.
func (x *exchange) fail(ctx context.Context, err error) {
	x.progress.finish()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	// Whoever sent /stop gets its own answer.
	if !errors.Is(err, errStopped) {
		x.Sender.Post(x.to, chat.Say(x.Redact(err.Error())))
	}
}

// Tell sends a reply's text, files and buttons, redacted, unless it has none.
func (r *Router) Tell(ctx context.Context, to chat.Address, purpose chat.Purpose, reply action.Reply) {
	if message := r.compose(ctx, purpose, reply); len(message.Blocks)+len(message.Files) > 0 {
		r.Sender.Post(to, message)
	}
}

func (r *Router) compose(ctx context.Context, purpose chat.Purpose, reply action.Reply) chat.Message {
	message := chat.Message{Purpose: purpose, Buttons: r.Buttons(ctx, reply.Buttons)}
	if reply.Text != "" {
		message.Blocks = append(message.Blocks, chat.Markdown(r.Redact(reply.Text)))
	}
	if reply.Verbatim != "" {
		message.Blocks = append(message.Blocks, chat.Code(r.Redact(reply.Verbatim)))
	}
	if reply.Outcome != nil {
		message.Blocks = append(message.Blocks, outcomeBlocks(*reply.Outcome)...)
	}
	for _, file := range reply.Files {
		message.Files = append(message.Files, chat.File(file))
	}
	if len(message.Blocks) == 0 && len(message.Buttons) > 0 {
		message.Blocks = []chat.Block{chat.Text("Next:")}
	}
	return message
}
