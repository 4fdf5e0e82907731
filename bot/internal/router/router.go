// Package router stands between the chats and the rest of Pipe. It knows who
// is speaking, drops duplicates, gives each conversation a queue, runs slash
// commands, and shows what the gate asks and does.
package router

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/attachment"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	// staleAfter is the age at which a message no longer justifies an unasked change.
	staleAfter = 5 * time.Minute
	// shutdownGrace lets work under way finish before it is cancelled.
	shutdownGrace = 5 * time.Second
	upkeepEvery   = 15 * time.Second
)

// Config holds the router's collaborators. All are required.
type Config struct {
	DB          *store.DB
	People      *people.Roster
	Gate        *gate.Gate
	Broker      *broker.Broker
	Agent       *agent.Agent
	Sender      chat.Sender
	Attachments attachment.Reader
	// Commands lists the slash commands besides the router's own. It is asked
	// at each use, as plugins and skills come and go. The first of a name wins.
	Commands func(ctx context.Context) []action.SlashCommand
	// Hints says what is not set up yet, a line each, for /help.
	Hints  func() []string
	Redact func(text string) string
	Audit  func(audit.Entry)
	Log    *slog.Logger
}

// Router implements chat.Handler and gate.Announcer.
type Router struct {
	Config
	// BeforeStop may be set before the router runs.
	BeforeStop StopCheck
	// AlertAlso, set likewise, lists addresses of admins that come and go.
	AlertAlso func() []chat.Address
	// Overhear, likewise, is told what a person typed to the model. It must not block.
	Overhear func(actor action.Actor, typed string)

	queues  *queues
	inbound inbound
	// alertChannels is fixed once Pipe runs.
	alertChannels []chat.Address

	mu sync.Mutex
	// strangers holds when each unknown id was last logged.
	strangers map[string]time.Time
}

// New returns a router. Call Recover before any adapter runs.
func New(config Config) *Router {
	return &Router{
		Config: config, queues: newQueues(config.Log), inbound: inbound{config.DB, config.Log},
		strangers: map[string]time.Time{}, Overhear: func(action.Actor, string) {},
	}
}

// Recover takes up what the last run left: approvals first, then messages.
func (r *Router) Recover(ctx context.Context) error {
	if err := r.Gate.Recover(ctx); err != nil {
		return fmt.Errorf("recover approvals: %w", err)
	}
	left, err := r.inbound.unfinished(ctx)
	for _, m := range left {
		if m.started {
			r.Sender.Post(m.At, chat.Say(fmt.Sprintf(
				"Pipe stopped while it was working on %q and has not repeated it. /journal shows any change that was made; ask again to go on.",
				action.Shorten(r.Redact(m.Text), 40))))
			r.inbound.finish(ctx, m)
			continue
		}
		r.dispatch(ctx, m)
	}
	return err
}

// Run does the upkeep until ctx ends, then waits for the work under way.
func (r *Router) Run(ctx context.Context) error {
	defer r.queues.close(shutdownGrace)
	ticker := time.NewTicker(upkeepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		r.queues.forgetIdle()
		if err := errors.Join(r.Gate.Sweep(ctx), r.inbound.prune(ctx), r.pruneButtons(ctx), r.DB.Reserve().Fill()); err != nil {
			r.Log.Warn("upkeep failed", "error", err)
		}
	}
}

// Message implements chat.Handler.
func (r *Router) Message(ctx context.Context, in chat.Incoming) {
	if !r.Knows(in.From) {
		if in.Done != nil {
			in.Done(chat.State{})
		}
		return
	}
	if m, fresh := r.inbound.accept(ctx, in); fresh {
		r.dispatch(ctx, m)
	}
}

// Knows implements chat.Handler. It logs a stranger's id, so that the owner
// can add it.
func (r *Router) Knows(from chat.Person) bool {
	if r.People.Role(who(from)) != "" {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.strangers[who(from)]) > time.Minute {
		if len(r.strangers) >= 1000 {
			clear(r.strangers)
		}
		r.strangers[who(from)] = time.Now()
		r.Log.Warn("ignored a stranger; to let them in, add the id to "+from.Platform+".admins or viewers",
			"id", from.ID, "name", from.Name)
	}
	return false
}

// AlertIn adds a channel to AdminAddresses.
func (r *Router) AlertIn(channel chat.Address) { r.alertChannels = append(r.alertChannels, channel) }

// AdminAddresses lists where to tell the admins something unasked: their
// private chats and the alert channel.
func (r *Router) AdminAddresses() []chat.Address {
	addresses := append(privateChats(r.People.Admins()), r.alertChannels...)
	if r.AlertAlso != nil {
		addresses = append(addresses, r.AlertAlso()...)
	}
	return addresses
}

// Broadcast sends a message, with buttons added, to AdminAddresses.
func (r *Router) Broadcast(ctx context.Context, message chat.Message, buttons []action.Button) {
	message.Buttons = r.Buttons(ctx, buttons)
	for _, to := range r.AdminAddresses() {
		r.Sender.Post(to, message)
	}
}

// actor describes a person who has typed or pressed something just now.
func (r *Router) actor(at chat.Address, from chat.Person, sent time.Time) action.Actor {
	return action.Actor{
		Conversation: action.Conversation{Platform: from.Platform, Chat: at.Chat, Thread: at.Thread, Person: from.ID},
		Name:         from.Name, Role: r.People.Role(who(from)), Origin: policy.Typed,
		AskedAt: sent, Stale: time.Since(sent) > staleAfter,
	}
}

func who(person chat.Person) string { return person.Platform + ":" + person.ID }

func addressOf(c action.Conversation) chat.Address {
	return chat.Address{Platform: c.Platform, Chat: c.Chat, Thread: c.Thread}
}

// privateChats relies on a person's id also addressing a private chat with them.
func privateChats(people []string) []chat.Address {
	addresses := make([]chat.Address, len(people))
	for i, person := range people {
		addresses[i].Platform, addresses[i].Chat, _ = strings.Cut(person, ":")
	}
	return addresses
}
