package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
)

// errEscalated says that a step's verdict has been made worse while nothing
// has changed yet, so the plan can be decided again.
var errEscalated = errors.New("the command is not the plain read that it seemed to be; name its files one by one")

// execute runs the steps in order until one fails.
func (g *Gate) execute(ctx context.Context, r *run) (action.Outcome, error) {
	outcome := action.Outcome{Status: action.Done}
	group := newGroup()
	defer g.sendHeld(ctx, r, group)
	for i, s := range r.steps {
		if ctx.Err() != nil {
			outcome.Status, outcome.Message = action.Failed, "Stopped before: "+s.name()
			break
		}
		result, err := g.runPatiently(ctx, r, s, group)
		if escalation, ok := errors.AsType[*EscalationError](err); ok && r.worst().Verdict == classify.Safe && !r.plan.ReadOnly {
			s.escalate(escalation.Result)
			return action.Outcome{}, errEscalated
		}
		if err != nil {
			outcome.Status, outcome.Message = action.Failed, g.config.Redactor.Text(err.Error())
			if _, stale := errors.AsType[StaleError](err); stale && i == 0 {
				outcome.Status = action.Stale
			} else if errors.Is(err, ErrContinuing) {
				outcome.Status = action.Continuing
			}
			break
		}
		outcome.Results = append(outcome.Results, result)
		if result.Failure != "" {
			outcome.Status, outcome.Message = action.Failed, result.Failure
			if left := len(r.steps) - i - 1; left > 0 {
				outcome.Message += fmt.Sprintf(" Later steps (%d) did not run.", left)
			}
			break
		}
	}
	return outcome, nil
}

// escalate records the sandbox's second look. What it found was not in the
// text, so the fuse cannot plan for it, and it is never routine.
func (s *step) escalate(found classify.Result) {
	found.Verdict = max(found.Verdict, classify.Confirm)
	found.Effects.Opaque = true
	s.assessment.Result = found
}

func (g *Gate) runStep(ctx context.Context, r *run, s *step, group string) (action.Result, error) {
	progress := g.follow(r, s)
	job := Job{
		Request: s.request, Assessment: s.assessment, State: s.prepared.State,
		Label: r.actor.Label(), Group: group, Approved: r.approved, Output: progress.output, Note: r.session.Progress,
	}
	if r.mark != "" {
		job.Label += " [" + string(r.mark) + "]"
	}
	// After a repair and a note about it, /undo means the repair.
	if s.request.Action.Registry != nil && s.assessment.Verdict == classify.Routine && r.session.turn.changed.Load() {
		job.Assessment.Incidental = true
	}
	// First, since an error or unfinished output can carry text from outside too.
	if s.assessment.Taints {
		r.session.Taint()
	}
	result, err := s.executor.Run(ctx, job)
	if result.Entry != "" && !s.assessment.SparesServers {
		r.session.turn.changed.Store(true)
	}
	if errors.Is(err, ErrContinuing) {
		return result, err
	}
	result.Summary, result.Target = s.assessment.Summary, s.assessment.Target
	if err != nil {
		result.Failure = err.Error()
	}
	g.auditStep(r, s, result)
	g.redactResult(&result, OutputLimit(s.request.Action))
	progress.finish(result)
	if err != nil {
		return result, err
	}
	if !s.safe() && !s.assessment.ReadsOnly {
		result.Receipted = true
		g.receipt(ctx, r, Receipt{Actor: r.actor, Mark: r.mark, Preview: s.prepared.Preview, Result: result, Late: r.collect()})
	}
	return result, nil
}

func (g *Gate) auditStep(r *run, s *step, result action.Result) {
	entry := audit.Entry{Actor: r.actor.Label(), Mark: r.mark, Kind: audit.Confirmed, What: s.name()}
	if s.safe() {
		// A periodic job's reads would drown the log; it gets one line a round.
		periodic := r.actor.Origin == policy.Background && r.plan.Plugin.Name != ""
		if periodic && s.request.Action.Fetch == nil {
			return
		}
		entry.Kind, entry.Mark = audit.Safe, ""
	}
	entry.Result = fmt.Sprintf("exit_code=%d", result.ExitCode)
	if result.Response != nil {
		entry.Result = fmt.Sprintf("status=%d", result.Response.Status)
	}
	// The failure's text may quote a file, so it stays out of the log.
	if result.Failure != "" {
		entry.Result += " FAILED"
	}
	if result.Entry != "" {
		entry.Result += " journal=" + result.Entry
	}
	g.config.Audit(entry)
}

// redactResult redacts before it cuts, since half a secret may not look like one.
func (g *Gate) redactResult(result *action.Result, limit int) {
	redact := g.config.Redactor.Text
	whole := redact(result.Output)
	result.Output = action.Clip(whole, limit)
	result.Truncated = result.Truncated || result.Output != whole
	result.Failure = redact(result.Failure)
	for i := range result.Notes {
		result.Notes[i] = redact(result.Notes[i])
	}
}

// OutputLimit is how much of an action's output its caller receives.
func OutputLimit(a action.Action) int {
	var asked int
	switch {
	case a.Command != nil:
		asked = a.Command.MaxOutput
	case a.Container != nil:
		asked = a.Container.MaxOutput
	case a.ReadFile != nil:
		asked = a.ReadFile.MaxBytes
	}
	return min(cmp.Or(max(asked, 0), action.ResultLimit), maxOutput)
}

const maxOutput = 32 << 20

func newGroup() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}
