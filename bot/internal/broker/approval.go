// Package broker keeps approvals: what was asked, and who decided what.
//
// Every change of status is a compare-and-swap in the database, so an
// approval starts at most once however often it is pressed, and across
// restarts. Who may decide is the gate's business.
package broker

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Approval is a question put to an admin. It moves from Pending to Running
// and on to Done, Failed, Stale, Cancelled or Interrupted; or from Pending to
// Denied, Cancelled, Expired or Stale.
type Approval struct {
	ID string
	Request
	Created, Expires time.Time
	// DecidedBy names whoever pressed the button.
	DecidedBy string
	// Outcome holds the status, and the results once there are any.
	Outcome action.Outcome
}

// Settled reports whether the approval has reached its last status.
func (a Approval) Settled() bool {
	return a.Outcome.Status != action.Pending && a.Outcome.Status != action.Running
}

// Request is the part of an approval that never changes.
type Request struct {
	Actor action.Actor `json:"actor"`
	Plan  action.Plan  `json:"plan"`
	// Steps lines up with Plan.Steps.
	Steps []Step `json:"steps"`
	// Why explains a question that the steps' own reasons do not.
	Why string `json:"why,omitempty"`
	// TwoPerson means that an admin other than the actor must approve.
	TwoPerson bool `json:"two_person,omitempty"`
}

// Step is one action as it was judged, shown and prepared.
type Step struct {
	Verdict classify.Verdict  `json:"verdict"`
	Reasons []classify.Reason `json:"reasons,omitempty"`
	Preview action.Preview    `json:"preview"`
	// Touches lists the paths that it writes or deletes, as they were resolved.
	Touches []string `json:"touches,omitempty"`
	// State is what its executor needs to run exactly what was shown,
	// including the hashes of the files that it touches.
	State json.RawMessage `json:"state,omitempty"`
}

// Summary names the request's steps, one a line.
func (r Request) Summary() string {
	lines := make([]string, len(r.Steps))
	for i, step := range r.Steps {
		lines[i] = step.Preview.Summary
	}
	return strings.Join(lines, "\n")
}
