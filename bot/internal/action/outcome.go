package action

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Status is how a plan ended. The zero value means that nothing ran.
type Status string

const (
	// Done means that every step ran and passed its checks. A read is done whatever its exit code.
	Done Status = "done"
	// Failed means that a step could not run, exited with an error or failed a check.
	Failed Status = "failed"
	// Refused means that policy does not allow the plan.
	Refused Status = "refused"
	// Proposed means that the actor only reads, so the plan is handed back unrun.
	Proposed Status = "proposed"
	// Previewed means that the plan was a dry run.
	Previewed Status = "previewed"
	// Pending means that the plan waits for approval.
	Pending Status = "pending"
	// Running means that the plan was approved and has not finished.
	Running Status = "running"
	// Continuing means that the change goes on in the background, and its receipt will follow.
	Continuing Status = "continuing"
	// Denied means that an admin said no.
	Denied Status = "denied"
	// Cancelled means that the person moved on without answering.
	Cancelled Status = "cancelled"
	// Expired means that nobody answered in time.
	Expired Status = "expired"
	// Stale means that what the card showed was no longer true when it was approved.
	Stale Status = "stale"
	// Interrupted means that Pipe stopped while the plan ran, and never runs it again.
	Interrupted Status = "interrupted"
)

// Outcome is what came of a plan. Its text has been redacted.
type Outcome struct {
	Status Status `json:"status"`
	// Message explains any status but Done.
	Message string `json:"message,omitempty"`
	// Approval is the id of the approval, if one was asked for.
	Approval string `json:"approval,omitempty"`
	// Results has an entry for each step that was started.
	Results []Result `json:"results,omitempty"`
}

// Result is what came of one step.
type Result struct {
	// Summary names the step in a line, and Target where it ran.
	Summary string `json:"summary"`
	Target  string `json:"target,omitempty"`

	Output    string `json:"output,omitempty"`
	ExitCode  int    `json:"exit_code,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	// Failure says why the step counts as failed, and is empty otherwise.
	Failure string `json:"failure,omitempty"`
	// Notes report checks, restores and caveats, a sentence each.
	Notes []string `json:"notes,omitempty"`
	// Entry is the journal entry of a change, and Undoable whether it can be reverted.
	Entry    string `json:"entry,omitempty"`
	Undoable bool   `json:"undoable,omitempty"`
	// RevertsAt is when the change reverts by itself unless an admin keeps it.
	RevertsAt time.Time `json:"reverts_at,omitzero"`
	// Receipted is set once the person has been sent a receipt for the step.
	Receipted bool `json:"receipted,omitempty"`

	// Data answers an Inspect, and Response a Fetch.
	Data     json.RawMessage `json:"data,omitempty"`
	Response *Response       `json:"response,omitempty"`
}

// Last returns the result of the last step started, if there was one.
func (o Outcome) Last() Result {
	if len(o.Results) == 0 {
		return Result{}
	}
	return o.Results[len(o.Results)-1]
}

// Report tells a model what happened and what it must not do next.
func (o Outcome) Report() string {
	var lines []string
	for _, r := range o.Results {
		if len(o.Results) > 1 {
			lines = append(lines, "## "+r.Summary)
		}
		lines = append(lines, r.report()...)
	}
	if o.Status != Done {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s %s", strings.ToUpper(string(o.Status)), o.Message, o.advice())))
	}
	if len(lines) == 0 {
		return "(no output)"
	}
	return strings.Join(lines, "\n")
}

func (r Result) report() []string {
	var lines []string
	if r.Target != "" {
		lines = append(lines, "[on "+r.Target+"]")
	}
	if output := strings.TrimRight(r.Output, "\n"); output != "" {
		lines = append(lines, output)
	}
	if len(r.Data) > 0 {
		lines = append(lines, string(r.Data))
	}
	if r.ExitCode != 0 {
		lines = append(lines, fmt.Sprintf("[exit code %d]", r.ExitCode))
	}
	for _, note := range r.Notes {
		lines = append(lines, "["+note+"]")
	}
	if r.Entry != "" {
		lines = append(lines, "[journal entry "+r.Entry+"]")
	}
	return lines
}

func (o Outcome) advice() string {
	switch o.Status {
	case Refused, Denied:
		return "Nothing ran. Do not retry it, rephrase it or look for another way to the same effect; tell the person."
	case Proposed:
		return "Nothing ran. Put it in your report as a proposal."
	case Cancelled, Expired, Stale:
		return "Nothing ran."
	case Continuing:
		return "Do not run it again, and do not call it finished. Say so and end your turn."
	case Interrupted:
		return "It may have run in part. Check the state before you do anything else."
	default:
		return ""
	}
}
