package router

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/security/policy"
)

// clockSlack allows for a platform's clock being behind ours.
const clockSlack = 30 * time.Second

// Approval implements gate.Announcer. It shows or updates the cards and, once
// there is a decision, queues what follows from it.
func (r *Router) Approval(_ context.Context, approval broker.Approval) {
	if approval.Outcome.Status == action.Pending && r.queues.get(approval.Actor.Conversation).cards.keep(approval.ID) {
		return
	}
	r.showCards(approval)
	if approval.Outcome.Status != action.Pending {
		// During a shutdown this fails, and the next start takes it up.
		_ = r.queues.add(approval.Actor.Conversation, job{run: func(ctx context.Context, c *conversation) { r.settleOpen(ctx, c, "") }})
	}
}

func (r *Router) showCards(approval broker.Approval) {
	for _, copy := range r.cardCopies(approval) {
		// Such a card has read the same since its plan began to run.
		if approval.Outcome.Status != action.Running && toldElsewhere(approval, copy.reader) {
			continue
		}
		key := strings.Join([]string{"card", approval.ID, copy.to.Platform, copy.to.Chat, copy.to.Thread}, ":")
		r.Sender.Put(key, copy.to, card(approval, copy.reader))
	}
}

type cardCopy struct {
	to     chat.Address
	reader reader
}

func (r *Router) cardCopies(approval broker.Approval) []cardCopy {
	var copies []cardCopy
	asker := approval.Actor.Conversation
	switch {
	case approval.Actor.Origin == policy.Outside:
	case approval.TwoPerson:
		copies = append(copies, cardCopy{addressOf(asker), waitingAsker})
	default:
		return []cardCopy{{addressOf(asker), decidingAsker}}
	}
	for _, to := range privateChats(r.People.OtherAdmins(asker.Who())) {
		copies = append(copies, cardCopy{to, otherAdmin})
	}
	return copies
}

// settleOpen runs and reports the conversation's decided approvals. Given a
// reason, it also withdraws those still pending, and reports whether it did.
// Every queued job starts here, so a decision is acted on before any later message.
func (r *Router) settleOpen(ctx context.Context, c *conversation, withdraw string) (withdrawn bool) {
	seen := map[string]bool{}
	for {
		open, err := r.Broker.OpenIn(ctx, c.id)
		if err != nil {
			r.Log.Error("cannot list approvals", "error", err)
			return withdrawn
		}
		i := slices.IndexFunc(open, func(a broker.Approval) bool {
			return !seen[a.ID+string(a.Outcome.Status)] && (a.Outcome.Status != action.Pending || withdraw != "")
		})
		if i < 0 {
			return withdrawn
		}
		approval := open[i]
		seen[approval.ID+string(approval.Outcome.Status)] = true
		if approval.Outcome.Status != action.Pending {
			r.follow(ctx, c, approval)
		} else if err := r.Gate.Cancel(ctx, approval, withdraw); err == nil {
			withdrawn = true
		} else if !errors.Is(err, broker.ErrMoved) {
			r.Log.Error("cannot withdraw an approval", "error", err)
		}
	}
}

// follow runs an approved plan and hands the outcome to whatever asked for it.
func (r *Router) follow(ctx context.Context, c *conversation, approval broker.Approval) {
	actor := r.resuming(approval)
	defer r.holdCards(ctx, c)()
	x := r.newExchange(ctx, c, actor)
	defer x.close(ctx)
	listening := actor.Origin != policy.Outside && actor.Role != ""
	if !listening {
		x.progress.finish()
	}
	outcome := approval.Outcome
	if outcome.Status == action.Running {
		var ran bool
		if outcome, ran = r.Gate.Execute(ctx, approval, x.session); !ran {
			outcome = action.Outcome{Status: action.Interrupted, Approval: approval.ID, Message: "The result of this change could not be recorded."}
		}
	}
	if listening {
		x.resume(ctx, actor.Origin, outcome)
	}
	if err := r.Broker.MarkReported(ctx, approval.ID); err != nil {
		r.Log.Error("cannot close an approval", "error", err)
	}
}

// resuming returns the actor whose turn goes on after a decision.
func (r *Router) resuming(approval broker.Approval) action.Actor {
	actor := approval.Actor
	actor.Role = r.People.Role(actor.Conversation.Who())
	actor.Denied = actor.Denied || approval.Outcome.Status == action.Denied
	// Only an approval vouches for a turn anew. One that a restart resumes may be days old.
	if approval.Outcome.Status != action.Running && time.Since(actor.AskedAt) > staleAfter {
		actor.Stale = true
	}
	return actor
}

func (x *exchange) resume(ctx context.Context, origin policy.Origin, outcome action.Outcome) {
	if origin == policy.Model {
		x.resumeTurn(ctx, outcome)
		return
	}
	line, state, found := x.takeContinuation(ctx, outcome.Approval)
	if found && len(state) > 0 && !unanswered(outcome) {
		x.command(ctx, line, &action.Resume{State: state, Outcome: outcome})
		return
	}
	x.reply(ctx, action.Reply{Outcome: &outcome})
}

// unanswered reports that the person never decided, so nothing should go on.
func unanswered(outcome action.Outcome) bool {
	return outcome.Status == action.Cancelled || outcome.Status == action.Expired
}

// ownCard returns the one card that a typed yes or no would answer.
func (r *Router) ownCard(ctx context.Context, c *conversation) (broker.Approval, bool) {
	open, err := r.Broker.OpenIn(ctx, c.id)
	open = slices.DeleteFunc(open, func(a broker.Approval) bool { return a.Outcome.Status != action.Pending })
	if err != nil || len(open) != 1 {
		return broker.Approval{}, false
	}
	return open[0], true
}

// answerCard reports whether the message was a yes or no to the pending card.
func (r *Router) answerCard(ctx context.Context, c *conversation, actor action.Actor, m message) bool {
	decide := r.Gate.Deny
	switch strings.ToLower(strings.Trim(m.Text, " \t\r\n.!")) {
	case "yes", "y", "approve":
		decide = r.Gate.Approve
	case "no", "n", "deny":
	default:
		return false
	}
	approval, waiting := r.ownCard(ctx, c)
	if !waiting {
		return false
	}
	var err error
	if m.isAboutSomethingElse(approval) {
		err = errors.New("That answer points at another message, so the card is still waiting. Use its buttons, or answer the card itself.")
	} else if m.received.Before(approval.Created) || m.SentAt.Add(clockSlack).Before(approval.Created) {
		err = errors.New("That answer was sent before the card appeared. Read the card, then use its buttons.")
	} else {
		err = decide(ctx, approval.ID, actor)
	}
	if err != nil {
		r.Sender.Post(m.At, chat.Say(r.Redact(err.Error())))
	}
	r.settleOpen(ctx, c, "")
	return true
}

func (m message) isAboutSomethingElse(approval broker.Approval) bool {
	return m.carriesData() || m.ReplyTo != nil && !slices.Contains(m.ReplyTo.Buttons, denyPrefix+approval.ID)
}

// approvals shows again each card that the person asked for or may answer.
func (r *Router) approvals(ctx context.Context, call action.Call) (action.Reply, error) {
	open, err := r.Broker.Open(ctx)
	if err != nil {
		return action.Reply{}, err
	}
	here := call.Session.Actor().Conversation
	private := privateChats([]string{here.Who()})[0]
	shown, note := 0, ""
	for _, approval := range open {
		own, mayApprove := r.People.Same(approval.Actor.Conversation.Who(), here.Who()), r.Gate.MayApprove(approval, here.Who()) == nil
		if approval.Outcome.Status != action.Pending || (!own && !mayApprove) {
			continue
		}
		reader := otherAdmin
		if !mayApprove {
			reader = waitingAsker
		}
		// Others may be reading here, and the request was not made before them.
		to, from := addressOf(here), approval.Actor.Conversation
		if elsewhere := from.Platform != here.Platform || from.Chat != here.Chat; elsewhere && to.Chat != private.Chat && slices.Contains(r.People.Admins(), here.Who()) {
			to, note = private, " Those asked for elsewhere are in your private chat with Pipe."
		}
		r.Sender.Post(to, card(approval, reader))
		shown++
	}
	if shown == 0 {
		return action.Reply{Text: "Nothing is waiting for approval."}, nil
	}
	return action.Reply{Text: fmt.Sprintf("Waiting for approval: %d.%s", shown, note)}, nil
}
