package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
)

func (g *Gate) ask(ctx context.Context, r *run, why string, twoPerson bool) (action.Outcome, error) {
	if twoPerson && len(g.config.People.OtherAdmins(r.actor.Conversation.Who())) == 0 {
		return g.refuse(r, "This kind of change needs a second admin (security.two_person), and there is none. Add one to the config."), nil
	}
	if err := ctx.Err(); err != nil {
		return action.Outcome{}, errors.New("Stopped before asking.")
	}
	request := broker.Request{Actor: r.actor, Plan: r.plan, Why: why, TwoPerson: twoPerson}
	request.Plan.Title = g.config.Redactor.Text(r.plan.Title)
	request.Plan.Warnings = nil
	for _, warning := range r.plan.Warnings {
		request.Plan.Warnings = append(request.Plan.Warnings, g.config.Redactor.Command(warning))
	}
	for _, s := range r.steps {
		request.Steps = append(request.Steps, broker.Step{
			Verdict: s.assessment.Verdict, Reasons: s.reasons(), Touches: Touched(s.assessment.Effects),
			Preview: s.prepared.Preview, State: s.prepared.State,
		})
	}
	approval, err := g.config.Broker.Ask(ctx, request)
	if err != nil {
		return action.Outcome{}, fmt.Errorf("cannot ask for approval: %w", err)
	}
	g.auditPlan(r, "ASKED", "waiting")
	g.announcer.Approval(ctx, approval)
	return approval.Outcome, nil
}

// reasons lists why the step asks.
func (s *step) reasons() []classify.Reason {
	if s.assessment.Verdict < classify.Confirm {
		return nil
	}
	return append(slices.Clone(s.assessment.Reasons), s.assessment.Reason)
}

// MayApprove returns nil if the person may approve, or a sentence saying why not.
func (g *Gate) MayApprove(approval broker.Approval, who string) error {
	people, asker := g.config.People, approval.Actor.Conversation.Who()
	switch {
	case people.Role(who) != policy.Admin:
		return errors.New("Only an admin can answer this.")
	case approval.TwoPerson:
		if !slices.ContainsFunc(people.OtherAdmins(asker), func(other string) bool { return people.Same(other, who) }) {
			return errors.New("Another admin has to approve this.")
		}
	case approval.Actor.Origin != policy.Outside && !people.Same(asker, who):
		return errors.New("Only the admin who asked can answer this.")
	}
	return nil
}

// Approve lets a pending plan start, after judging it again with today's
// config and roles. The plan runs when Execute is called. The error is a
// sentence for the person who pressed.
func (g *Gate) Approve(ctx context.Context, id string, by action.Actor) error {
	approval, err := g.answerable(ctx, id, by, g.MayApprove)
	if err != nil {
		return err
	}
	r, err := g.reassess(ctx, approval)
	if err != nil {
		stale := action.Outcome{Status: action.Stale, Message: g.config.Redactor.Text(err.Error())}
		return cmp.Or(g.settle(ctx, approval, stale, by.Label()), errors.New("This approval has lapsed; the card says why."))
	}
	// Held across the move, so that whoever sees Running can also Execute.
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.settle(ctx, approval, action.Outcome{Status: action.Running}, by.Label()); err != nil {
		return err
	}
	g.approved[id] = r
	return nil
}

// Deny rejects a pending plan. Whoever asked may always withdraw it.
func (g *Gate) Deny(ctx context.Context, id string, by action.Actor) error {
	approval, err := g.answerable(ctx, id, by, func(approval broker.Approval, who string) error {
		if g.config.People.Same(approval.Actor.Conversation.Who(), who) {
			return nil
		}
		return g.MayApprove(approval, who)
	})
	if err != nil {
		return err
	}
	return g.settle(ctx, approval, action.Outcome{Status: action.Denied, Message: "The request was denied."}, by.Label())
}

// Cancel withdraws a pending approval, or returns broker.ErrMoved.
func (g *Gate) Cancel(ctx context.Context, approval broker.Approval, why string) error {
	if approval.Outcome.Status != action.Pending {
		return broker.ErrMoved
	}
	return g.settle(ctx, approval, action.Outcome{Status: action.Cancelled, Message: why}, approval.Actor.Label())
}

func (g *Gate) answerable(ctx context.Context, id string, by action.Actor, may func(broker.Approval, string) error) (broker.Approval, error) {
	approval, err := g.config.Broker.Get(ctx, id)
	if err != nil {
		return approval, err
	}
	if err := may(approval, by.Conversation.Who()); err != nil {
		return approval, err
	}
	if approval.Outcome.Status != action.Pending {
		return approval, fmt.Errorf("This request is no longer open: it is %s.", approval.Outcome.Status)
	}
	if !time.Now().Before(approval.Expires) {
		return approval, cmp.Or(g.expire(ctx, approval), errors.New("This request has expired. Ask again if you still want it."))
	}
	approval.DecidedBy = by.Label()
	if by.Name != "" {
		approval.DecidedBy = by.Name + " (" + by.Label() + ")"
	}
	return approval, nil
}

// reassess rebuilds a stored plan, unless it would now be refused, or ask for
// a reason or change a path that its card did not give.
func (g *Gate) reassess(ctx context.Context, approval broker.Approval) (*run, error) {
	actor := approval.Actor
	actor.Role = g.config.People.Role(actor.Conversation.Who())
	r, err := g.assess(ctx, g.Session(actor, nil, nil), actor, approval.Plan)
	if err != nil {
		return nil, err
	}
	for i, s := range r.steps {
		shown := approval.Steps[i]
		unseen := slices.ContainsFunc(s.reasons(), func(reason classify.Reason) bool { return !slices.Contains(shown.Reasons, reason) })
		if s.assessment.Verdict > shown.Verdict || unseen {
			return nil, fmt.Errorf("It would now do more than the card showed. %s", s.assessment.Sentence)
		}
		// A pattern may match more by now, or a link lead elsewhere. The plan has no backup of that.
		for _, path := range Touched(s.assessment.Effects) {
			if _, known := slices.BinarySearch(shown.Touches, path); !known {
				return nil, fmt.Errorf("It would now also change %s, which the card did not show. Ask again.", path)
			}
		}
		s.assessment.Verdict = shown.Verdict
		s.prepared = Prepared{Preview: shown.Preview, State: shown.State}
	}
	request := g.policyRequest(r)
	if decision := policy.Decide(request); decision.Ruling == policy.Refuse {
		return nil, fmt.Errorf("It is no longer allowed. %s", decision.Why)
	}
	if request.TwoPerson && !approval.TwoPerson {
		return nil, errors.New("It now needs a second admin. Ask again.")
	}
	return r, nil
}

// Execute runs an approved plan, reporting progress to the session, and
// settles its approval. It reports false if the plan was not waiting to run.
func (g *Gate) Execute(ctx context.Context, approval broker.Approval, session *Session) (action.Outcome, bool) {
	g.mu.Lock()
	r := g.approved[approval.ID]
	delete(g.approved, approval.ID)
	g.mu.Unlock()
	if r == nil {
		return action.Outcome{}, false
	}
	r.session, r.approved = session, true
	outcome := g.executeApproved(ctx, r)
	outcome.Approval = approval.ID
	if err := g.settle(ctx, approval, outcome, ""); err != nil {
		g.config.Log.Error("cannot record an approval's outcome", "approval", approval.ID, "error", err)
	}
	return outcome, true
}

func (g *Gate) executeApproved(ctx context.Context, r *run) (outcome action.Outcome) {
	defer g.contain(&outcome)
	if r.stopped {
		return action.Outcome{Status: action.Cancelled, Message: "It was stopped before it began."}
	}
	outcome, err := g.execute(ctx, r)
	if err != nil {
		return g.failure(err)
	}
	return outcome
}

// settle moves an approval on and announces it. A decision is audited under
// the label of whoever made it.
func (g *Gate) settle(ctx context.Context, approval broker.Approval, to action.Outcome, decider string) error {
	approval, err := g.config.Broker.Move(ctx, approval, to)
	if err != nil {
		return err
	}
	if decider != "" {
		result := string(to.Status)
		if to.Status == action.Running {
			result = "approved"
		}
		g.config.Audit(audit.Entry{Actor: decider, Kind: "DECIDED", What: approval.Summary(), Result: result})
	}
	g.announcer.Approval(ctx, approval)
	return nil
}
