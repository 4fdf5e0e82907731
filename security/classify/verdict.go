package classify

import (
	"fmt"
	"slices"
)

// Verdict says how much care an action needs. A greater value is worse, and
// the zero value permits nothing.
type Verdict uint8

const (
	// Safe changes nothing.
	Safe Verdict = iota + 1
	// Routine is a change that the fuse can check or undo.
	Routine
	// Confirm needs a person's approval.
	Confirm
	// Forbidden is never run.
	Forbidden
)

func (v Verdict) String() string {
	switch v {
	case Safe:
		return "safe"
	case Routine:
		return "routine"
	case Forbidden:
		return "forbidden"
	default:
		return "confirm"
	}
}

// MarshalText writes the verdict's name; an unset verdict reads "confirm".
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a verdict's name.
func (v *Verdict) UnmarshalText(text []byte) error {
	for candidate := Safe; candidate <= Forbidden; candidate++ {
		if candidate.String() == string(text) {
			*v = candidate
			return nil
		}
	}
	return fmt.Errorf("unknown verdict %q: use safe, routine, confirm or forbidden", text)
}

// Reason is the stable code that explains a verdict. Operators name these
// codes in security.two_person.
type Reason string

// The reasons for running unasked.
const (
	ReasonRead    Reason = "read"
	ReasonRoutine Reason = "routine"
)

// The reasons for asking or refusing.
const (
	ReasonDelete    Reason = "delete"
	ReasonAccess    Reason = "access"
	ReasonStartup   Reason = "startup"
	ReasonSystem    Reason = "system"
	ReasonCode      Reason = "code"
	ReasonContainer Reason = "container"
	ReasonPublic    Reason = "public"
	ReasonExpose    Reason = "expose"
	ReasonEgress    Reason = "egress"
	ReasonOutage    Reason = "outage"
	ReasonProcess   Reason = "process"
	ReasonReboot    Reason = "reboot"
	ReasonSecret    Reason = "secret"
	ReasonPipe      Reason = "pipe"
	ReasonRemote    Reason = "remote"
	ReasonProtected Reason = "protected"
	ReasonRule      Reason = "rule"
	ReasonUnknown   Reason = "unknown"
	ReasonDynamic   Reason = "dynamic"
	ReasonForbidden Reason = "forbidden"
)

// Result is the judgement of one action. Its worst part decides.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Reason, Sentence and Part describe the part that decided.
	Reason   Reason `json:"reason"`
	Sentence string `json:"sentence"`
	Part     string `json:"part,omitempty"`
	// Reasons holds the code of every part that asks or is refused, so that
	// one reason cannot hide another.
	Reasons []Reason `json:"reasons,omitempty"`
	Effects Effects  `json:"effects,omitzero"`
}

// Has reports whether any part of the action was given the reason.
func (r Result) Has(reason Reason) bool {
	return r.Reason == reason || slices.Contains(r.Reasons, reason)
}
