package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
)

const maxSteps = 100

// run is one plan on its way through the gate.
type run struct {
	session *Session
	actor   action.Actor
	plan    action.Plan
	steps   []*step
	mark    audit.Mark
	// approved is set once an admin has agreed to the card.
	approved bool
	// stopped is set, under Gate.mu, if /stop came between approval and start.
	stopped bool
	// held are the receipts that will be sent as one.
	held []Receipt
	// ending says whether the caller still waits for the result.
	ending atomic.Int32
}

type step struct {
	executor   Executor
	request    Request
	assessment Assessment
	prepared   Prepared
}

func (s *step) safe() bool { return s.assessment.Verdict == classify.Safe }

// Touched returns, sorted, the paths that an action writes or deletes.
func Touched(effects classify.Effects) []string {
	var paths []string
	for _, write := range effects.Writes {
		paths = append(paths, write.Path)
	}
	for _, deletion := range effects.Deletes {
		paths = append(paths, deletion.Path)
	}
	slices.Sort(paths)
	return paths
}

func (g *Gate) assess(ctx context.Context, session *Session, actor action.Actor, plan action.Plan) (*run, error) {
	if len(plan.Steps) == 0 || len(plan.Steps) > maxSteps {
		return nil, fmt.Errorf("a plan needs 1 to %d steps, and this one has %d", maxSteps, len(plan.Steps))
	}
	r := &run{session: session, actor: actor, plan: plan}
	r.plan.Steps = make([]action.Action, len(plan.Steps))
	for i, a := range plan.Steps {
		executor := g.executors[a.Kind()]
		if a.Kind() == "" {
			return nil, errors.New("each step of a plan must be exactly one action")
		}
		if executor == nil {
			return nil, fmt.Errorf("this Pipe cannot carry out %s actions", a.Kind())
		}
		a, err := g.pin(ctx, a)
		if err != nil {
			return nil, err
		}
		r.plan.Steps[i] = anchor(a, session.Dir())
		request := Request{Actor: actor, Action: r.plan.Steps[i], Plugin: plan.Plugin, URLAllowed: session.urlAllowed}
		assessment, err := executor.Assess(ctx, request)
		if err != nil {
			return nil, err
		}
		assessment.Verdict = cmp.Or(assessment.Verdict, classify.Confirm)
		assessment.Summary = g.redactSummary(assessment.Summary, a)
		if plan.ReadOnly && assessment.Verdict != classify.Safe {
			return nil, fmt.Errorf("it is not a plain read: %s", assessment.Sentence)
		}
		r.steps = append(r.steps, &step{executor: executor, request: request, assessment: assessment})
	}
	return r, nil
}

// anchor ties a local action to the conversation's directory, so that a
// stored plan means the same wherever the conversation goes next.
func anchor(a action.Action, dir string) action.Action {
	if dir == "" || (a.Target != "" && a.Target != action.HostTarget) {
		return a
	}
	// Not path.Join, which would cancel ".." against a name that may be a symlink.
	absolute := func(path string) string {
		if path == "" || path[0] == '/' || path[0] == '~' {
			return path
		}
		return strings.TrimSuffix(dir, "/") + "/" + path
	}
	switch {
	case a.Command != nil:
		command := *a.Command
		command.Dir = cmp.Or(absolute(command.Dir), dir)
		a.Command = &command
	case a.ReadFile != nil:
		read := *a.ReadFile
		read.Path = absolute(read.Path)
		a.ReadFile = &read
	case a.WriteFile != nil:
		write := *a.WriteFile
		write.Path = absolute(write.Path)
		a.WriteFile = &write
	}
	return a
}

func (g *Gate) prepare(ctx context.Context, r *run) error {
	for _, s := range r.steps {
		if !s.safe() {
			var err error
			if s.prepared, err = s.executor.Prepare(ctx, s.request, s.assessment); err != nil {
				return err
			}
			s.prepared.Preview.Reason = cmp.Or(s.prepared.Preview.Reason, s.assessment.Sentence)
		}
		preview := &s.prepared.Preview
		preview.Summary = cmp.Or(preview.Summary, s.assessment.Summary)
		preview.Target = cmp.Or(preview.Target, s.assessment.Target, g.config.Hostname)
		if command := s.request.Action.Command; command != nil {
			preview.Command, preview.Dir = command.Script, cmp.Or(preview.Dir, command.Dir)
		}
		g.redactPreview(preview, s.request.Action)
	}
	return nil
}

func (g *Gate) policyRequest(r *run) policy.Request {
	request := policy.Request{
		Verdict: r.worst().Verdict, Role: r.actor.Role, Origin: r.actor.Origin,
		Autonomy: g.config.Autonomy, Observe: g.config.Observe, Yolo: r.session.Yolo(),
		Tainted: r.actor.Tainted, DeniedEarlier: r.actor.Denied, Stale: r.actor.Stale,
		Preapproved: r.plan.Plugin.Preapproved, AskRequested: r.plan.Ask, SparesServers: true,
	}
	for _, s := range r.steps {
		a := s.assessment
		request.HostHelper = request.HostHelper || a.HostHelper
		if s.safe() {
			continue
		}
		request.SparesServers = request.SparesServers && a.SparesServers
		request.NoBackup = request.NoBackup || s.prepared.NoBackup
		request.OutsideService = request.OutsideService || a.OutsideService
		request.Overwrites = request.Overwrites || s.prepared.Overwrites
		request.Protected = request.Protected || a.Has(classify.ReasonProtected)
		request.ChangesPipe = request.ChangesPipe || a.ChangesPipe || a.Has(classify.ReasonPipe)
		request.Private = request.Private || a.Has(classify.ReasonSecret) || a.Has(classify.ReasonPipe)
		request.TwoPerson = request.TwoPerson || slices.ContainsFunc(g.config.TwoPerson, a.Has)
	}
	return request
}

func (r *run) worst() Assessment {
	return slices.MaxFunc(r.steps, func(a, b *step) int {
		return cmp.Compare(a.assessment.Verdict, b.assessment.Verdict)
	}).assessment
}

// summary names every step of the plan.
func (r *run) summary() string {
	lines := make([]string, len(r.steps))
	for i, s := range r.steps {
		lines[i] = s.name()
	}
	return strings.Join(lines, "\n")
}

func (s *step) name() string {
	if s.assessment.Target == "" {
		return s.assessment.Summary
	}
	return "@" + s.assessment.Target + " " + s.assessment.Summary
}

// describe is the answer to a dry run.
func (r *run) describe() string {
	var lines []string
	for i, s := range r.steps {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, s.name()))
		preview := s.prepared.Preview
		// A diff quotes the file, which would let a plugin read it with no grant, question or audit line.
		if r.plan.Plugin.Name != "" {
			preview.Diffs = nil
		}
		for _, line := range slices.Concat(preview.Diffs, preview.Notes, preview.Warnings, []string{preview.Undo}) {
			if line != "" {
				lines = append(lines, "   "+line)
			}
		}
	}
	return strings.Join(lines, "\n")
}
