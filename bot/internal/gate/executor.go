package gate

import (
	"context"
	"encoding/json"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Executor carries out one kind of action. It never decides whether to: the
// gate calls Run only when policy, and if need be an admin, has allowed it.
// Its errors are shown, so they name the cause and the next step.
type Executor interface {
	// Assess judges the action and has no effect.
	Assess(ctx context.Context, request Request) (Assessment, error)
	// Prepare works out how the action would run, and changes nothing. It is
	// not called for a safe action.
	Prepare(ctx context.Context, request Request, assessment Assessment) (Prepared, error)
	// Run carries the action out. A change that ran and went wrong is reported
	// in Result.Failure; an error means that nothing ran.
	Run(ctx context.Context, job Job) (action.Result, error)
}

// Request is an action and its circumstances.
type Request struct {
	Actor  action.Actor
	Action action.Action
	Plugin action.Plugin
	// URLAllowed reports whether the person typed the address, or a search
	// in this conversation found it.
	URLAllowed func(url string) bool
}

// Assessment is an executor's judgement of an action.
type Assessment struct {
	classify.Result
	// Summary names the action in progress lines, receipts and the audit log.
	// It never holds a file's content.
	Summary string
	// Target names the machine, unless it is the local one.
	Target string

	// These four are as in policy.Request.
	OutsideService bool
	HostHelper     bool
	SparesServers  bool
	ChangesPipe    bool
	// ReadsOnly marks an action that asks although it changes nothing, such
	// as reading a secret. It leaves no receipt.
	ReadsOnly bool
	// Taints marks an action whose result is text from outside.
	Taints bool
	// Incidental marks a change that /undo passes over unless given its id.
	Incidental bool
}

// Prepared is an action made ready to be shown and run.
type Prepared struct {
	// Preview's Summary, Target and Reason default to the assessment's.
	Preview action.Preview
	// State is stored with an approval and handed to Run.
	State json.RawMessage
	// NoBackup is set when a backup is due and cannot be taken.
	NoBackup bool
	// Overwrites is set when an undo would discard a later change.
	Overwrites bool
}

// Job is an action that has been allowed.
type Job struct {
	Request
	Assessment Assessment
	// State is from Prepare, and empty for a safe action.
	State json.RawMessage
	// Label names the actor for the journal, with any [auto] or [yolo] mark.
	Label string
	// Group is shared by the steps of one plan.
	Group string
	// Approved is set when a person has seen this very plan.
	Approved bool
	// Output takes the output so far, in whole lines, and Note a sentence
	// about progress. The gate redacts both.
	Output func(soFar string)
	Note   func(text string)
}

// StaleError is Run's error when what was prepared no longer holds.
type StaleError struct {
	Cause error
}

func (e StaleError) Error() string { return e.Cause.Error() }
func (e StaleError) Unwrap() error { return e.Cause }

// EscalationError is Run's error when a safe action turned out, before it did
// any harm, not to be safe. The gate decides again with the worse verdict.
type EscalationError struct {
	Result classify.Result
}

func (e *EscalationError) Error() string { return e.Result.Sentence }
