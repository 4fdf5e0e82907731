package router

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
)

const flushLimit = 10 * time.Second

// dispatch queues a message from someone known.
func (r *Router) dispatch(ctx context.Context, m message) {
	if err := r.enqueue(ctx, m); err != nil {
		// A stored message outlives a shutdown and is handled after it.
		if !errors.Is(err, errShutdown) || m.Event == "" {
			r.Sender.Post(m.At, chat.Say(err.Error()))
			r.discard(ctx, m)
		}
	}
}

func (r *Router) enqueue(ctx context.Context, m message) error {
	id := r.actor(m.At, m.From, m.SentAt).Conversation
	line, isCommand := parseCommand(m.Text)
	if isCommand && line.name == "stop" {
		if r.objectsToStop(ctx, m, line.text) {
			return nil
		}
		return r.stop(ctx, id, m)
	}
	j := job{drop: func() { r.discard(context.WithoutCancel(ctx), m) }}
	if m.pressed {
		j.key = m.Text
	}
	if isCommand {
		// A mistyped command must not cost the person their pending approval.
		command, known := r.Command(ctx, line.name)
		j.immediate = command.IsImmediate(line.text) || !known
	}
	j.run = func(ctx context.Context, c *conversation) {
		r.inbound.start(ctx, m)
		defer r.conclude(ctx, c, m)
		actor := r.actor(m.At, m.From, m.SentAt)
		if actor.Role == "" {
			return
		}
		defer r.apologise(m.At)
		if !j.immediate {
			if r.answerCard(ctx, c, actor, m) {
				return
			}
			r.settleOpen(ctx, c, "A newer message replaced this request.")
			release := sync.OnceFunc(r.holdCards(ctx, c))
			defer release()
			ctx = gate.WithAside(ctx, sync.OnceFunc(func() {
				release()
				r.queues.setAside(c)
			}))
			// Otherwise a kill could report a request with a live card as cut off.
			defer r.inbound.finish(ctx, m)
		}
		x := r.newExchange(ctx, c, actor)
		defer x.close(ctx)
		if x.message = m; m.carriesData() {
			x.session.Taint()
		}
		allowTypedURLs(x.session, m)
		if isCommand {
			x.command(ctx, line, nil)
		} else {
			// A pause ends when a turn starts, and the next begins with its reply.
			r.Overhear(actor, "")
			x.converse(ctx, m.Text, "")
			r.Overhear(actor, m.Text)
		}
	}
	return r.queues.add(id, j)
}

// carriesData reports whether the message holds more than the person typed.
func (m message) carriesData() bool { return m.Quoted != "" || len(m.Attachments) > 0 }

// apologise makes sure that even a panic gets a reply.
func (r *Router) apologise(to chat.Address) {
	if cause := recover(); cause != nil {
		r.Sender.Post(to, chat.Say("Pipe hit an internal error; its log has the details. /journal shows any change that was made."))
		panic(cause)
	}
}

func (r *Router) conclude(ctx context.Context, c *conversation, m message) {
	r.inbound.finish(ctx, m)
	if m.Done == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushLimit)
	defer cancel()
	if err := r.Sender.Flush(ctx, m.At); err != nil {
		r.Log.Warn("replies are delayed", "platform", m.At.Platform, "error", err)
	}
	_, waiting := r.ownCard(ctx, c)
	m.Done(chat.State{Yolo: c.scope.Yolo(), Waiting: waiting})
}

func (r *Router) discard(ctx context.Context, m message) {
	r.inbound.finish(ctx, m)
	if m.Done != nil {
		m.Done(chat.State{Yolo: r.queues.get(r.actor(m.At, m.From, m.SentAt).Conversation).scope.Yolo()})
	}
}

// allowTypedURLs lets the addresses that the person typed be fetched unasked.
func allowTypedURLs(session action.Session, m message) {
	if m.pressed {
		return
	}
	for word := range strings.FieldsSeq(m.Text) {
		word = strings.TrimLeft(word, "<([\"'`")
		if strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://") {
			session.AllowURL(word)
			session.AllowURL(strings.TrimRight(word, ">)]\"'`.,;:!?"))
		}
	}
}
