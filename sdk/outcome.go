package sdk

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// Status is how a plan ended.
type Status string

const (
	// Done means that every step ran and passed its checks. A read is done whatever its exit code.
	Done Status = "done"
	// Failed means that a step could not run, exited with an error or failed a check.
	Failed Status = "failed"
	// Refused means that policy or the plugin's grants do not allow the plan.
	Refused Status = "refused"
	// Proposed means that the caller only reads, so the plan was not run.
	Proposed Status = "proposed"
	// Previewed means that the plan was a dry run.
	Previewed Status = "previewed"
	// Pending means that the plan waits for approval. The handler must return.
	Pending Status = "pending"
	// Denied means that an admin said no.
	Denied Status = "denied"
	// Cancelled means that the person moved on without answering.
	Cancelled Status = "cancelled"
	// Expired means that nobody answered in time.
	Expired Status = "expired"
	// Stale means that the card was no longer true when it was approved.
	Stale Status = "stale"
	// Interrupted means that Pipe stopped while the plan ran.
	Interrupted Status = "interrupted"
)

// Outcome is what came of a plan. Its text has been redacted.
type Outcome struct {
	Status Status `json:"status"`
	// Message explains any status but Done.
	Message string `json:"message,omitempty"`
	// Results has an entry for each step that was started.
	Results []Result `json:"results,omitempty"`

	// request lets a Reply refer to the core's own copy.
	request uint64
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

	// Data answers an Inspect, and Response a Fetch.
	Data     json.RawMessage `json:"data,omitempty"`
	Response *Response       `json:"response,omitempty"`
}

// Response is the answer to a Fetch.
type Response struct {
	// URL is the address that answered, after redirects.
	URL    string      `json:"url"`
	Status int         `json:"status"`
	Header http.Header `json:"header,omitempty"`
	Body   []byte      `json:"body,omitempty"`
}

// Last returns the result of the last step started, if there was one.
func (o Outcome) Last() Result {
	if len(o.Results) == 0 {
		return Result{}
	}
	return o.Results[len(o.Results)-1]
}

// Err returns nil if the plan is Done, and otherwise an *OutcomeError.
func (o Outcome) Err() error {
	if o.Status == Done {
		return nil
	}
	return &OutcomeError{Outcome: o}
}

// Reply has the core report the outcome in its own words.
func (o Outcome) Reply() Reply { return Reply{Outcome: &o} }

// OutcomeError is a plan that did not end as Done. A handler may simply
// return it, also when the plan is Pending.
type OutcomeError struct {
	Outcome Outcome
}

func (e *OutcomeError) Error() string {
	return string(e.Outcome.Status) + ": " + cmp.Or(e.Outcome.Message, e.Outcome.Last().Failure, "the plan did not run")
}
