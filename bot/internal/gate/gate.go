// Package gate is the one path to a server. It takes each plan through the
// same sequence: classify, decide, prepare, ask, run, audit, redact.
//
// The gate only sequences. Executors judge and carry out actions, policy
// decides, and the broker remembers.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
)

// Config holds the gate's settings and collaborators. All are required.
type Config struct {
	Autonomy  bool
	Observe   bool
	TwoPerson []classify.Reason
	// Hostname names the local machine on cards and receipts.
	Hostname string

	Broker   *broker.Broker
	People   *people.Roster
	Audit    func(audit.Entry)
	Redactor Redactor
	Log      *slog.Logger
}

// Redactor hides secrets.
type Redactor interface {
	Text(text string) string
	// Command redacts within single words, so that it cannot hide a command.
	Command(script string) string
	// Script is Text for the record of a command, and keeps its operators.
	Script(script string) string
}

// Announcer tells people what the gate has done. It must not block.
type Announcer interface {
	// Approval is called whenever one is created or changes status.
	Approval(ctx context.Context, approval broker.Approval)
	// Receipt is called after each change.
	Receipt(ctx context.Context, receipt Receipt)
}

// Receipt records one change.
type Receipt struct {
	Actor action.Actor
	// Mark is set for a change that nobody was asked about.
	Mark    audit.Mark
	Preview action.Preview
	Result  action.Result
	// Late is set if whoever asked has gone on without the result.
	Late bool
}

// Gate is safe for concurrent use once its executors and announcer are set.
type Gate struct {
	config     Config
	executors  map[action.Kind]Executor
	announcer  Announcer
	pinner     Pinner
	continuing continuing

	mu sync.Mutex
	// approved holds the approvals that this process has moved to Running and
	// not yet started. One left Running by another process is never in it.
	approved map[string]*run
}

// New returns a gate that refuses every kind of action until it is handled.
func New(config Config) *Gate {
	return &Gate{config: config, executors: map[action.Kind]Executor{}, approved: map[string]*run{}}
}

// Handle sets the executor for a kind of action.
func (g *Gate) Handle(kind action.Kind, executor Executor) { g.executors[kind] = executor }

// AnnounceTo sets who shows cards and receipts.
func (g *Gate) AnnounceTo(announcer Announcer) { g.announcer = announcer }

// do is the function that every effect on a server passes through.
func (g *Gate) do(ctx context.Context, session *Session, plan action.Plan) (outcome action.Outcome) {
	defer g.contain(&outcome)
	r, err := g.assess(ctx, session, session.Actor(), plan)
	if err != nil {
		return g.failure(err)
	}
	outcome, err = g.dispatch(ctx, r)
	if errors.Is(err, errEscalated) {
		outcome, err = g.dispatch(ctx, r)
	}
	if err != nil {
		return g.failure(err)
	}
	return outcome
}

// dispatch acts on policy's ruling. It rules a second time after preparing,
// which is when a missing backup comes to light.
func (g *Gate) dispatch(ctx context.Context, r *run) (action.Outcome, error) {
	decision := policy.Decide(g.policyRequest(r))
	if r.plan.DryRun && decision.Ruling != policy.Refuse {
		err := g.prepare(ctx, r)
		return action.Outcome{Status: action.Previewed, Message: r.describe()}, err
	}
	switch decision.Ruling {
	case policy.RunRead:
		return g.execute(ctx, r)
	case policy.Propose:
		g.auditPlan(r, "PROPOSED", "not run")
		return action.Outcome{Status: action.Proposed, Message: r.summary()}, nil
	case policy.Ask, policy.RunAuto, policy.RunYolo, policy.RunApproved:
	default:
		return g.refuse(r, decision.Why), nil
	}
	if err := g.prepare(ctx, r); err != nil {
		return action.Outcome{}, err
	}
	request := g.policyRequest(r)
	switch decision = policy.Decide(request); decision.Ruling {
	case policy.RunAuto:
		r.mark = audit.Auto
	case policy.RunYolo:
		r.mark = audit.Yolo
	case policy.RunApproved:
		stepAside(ctx)
	default:
		return g.ask(ctx, r, decision.Why, request.TwoPerson)
	}
	return g.execute(ctx, r)
}

func (g *Gate) refuse(r *run, why string) action.Outcome {
	result := "REFUSED"
	if worst := r.worst(); worst.Verdict >= classify.Forbidden {
		result, why = "FORBIDDEN", "Forbidden. "+worst.Sentence
	}
	g.auditPlan(r, audit.Blocked, result)
	why = g.config.Redactor.Text(strings.TrimSpace(why))
	// The person sees what was tried, whether or not the model tells them.
	r.session.emit(Event{Step: r.session.turn.steps.Add(1), Summary: r.summary(), Output: why, Finished: true, Failed: true})
	return action.Outcome{Status: action.Refused, Message: why}
}

func (g *Gate) failure(err error) action.Outcome {
	return action.Outcome{Status: action.Failed, Message: g.config.Redactor.Text(err.Error())}
}

// contain turns a panic into a failure, so that it neither permits anything
// nor takes the daemon down.
func (g *Gate) contain(outcome *action.Outcome) {
	if cause := recover(); cause != nil {
		g.config.Log.Error("panic in the gate", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		*outcome = action.Outcome{Status: action.Failed, Message: "Pipe hit an internal error; its log has the details. Check /journal before trying again."}
	}
}

func (g *Gate) auditPlan(r *run, kind audit.Kind, result string) {
	g.config.Audit(audit.Entry{Actor: r.actor.Label(), Kind: kind, What: r.summary(), Result: result})
}
