// Package policy decides whether an action runs, asks, becomes a proposal or
// is refused.
//
// Decide is pure, and the zero value of every input asks or refuses. It
// trusts its caller to describe the request truthfully.
package policy

import "github.com/pipe-chatops/pipe/security/classify"

// Role is what a person or token may do. Anything but Admin only reads.
type Role string

// The roles.
const (
	Viewer Role = "viewer"
	Admin  Role = "admin"
)

// Origin is who formed a request.
type Origin string

const (
	// Typed is a slash command or a button, with no model in between.
	Typed Origin = "typed"
	// Model is a tool call in a person's conversation.
	Model Origin = "model"
	// Background is a worker, a routine or a plugin's periodic job.
	Background Origin = "background"
	// Outside is another agent, connected through the MCP gateway.
	Outside Origin = "outside"
)

// Request holds everything that a decision depends on.
type Request struct {
	Verdict classify.Verdict
	Role    Role
	Origin  Origin

	Autonomy bool
	Observe  bool
	Yolo     bool

	// HostHelper: the action would start the privileged helper container.
	HostHelper bool
	// SparesServers: the action reads, or changes only Pipe's own memory or
	// registries, so observe mode allows it.
	SparesServers bool
	// Preapproved: the plan comes from a plugin that holds that grant.
	Preapproved bool

	// Private: the action touches a secret, or Pipe's own files.
	Private bool

	Tainted       bool
	DeniedEarlier bool
	Stale         bool
	NoBackup      bool
	Protected     bool
	TwoPerson     bool
	// ChangesPipe: Pipe itself changes, or gains a skill, target, routine or
	// MCP server.
	ChangesPipe bool
	// OutsideService: the action calls a tool of an MCP server.
	OutsideService bool
	// Overwrites: an undo would discard a change made since.
	Overwrites bool
	// AskRequested: the model or a tool asked for confirmation.
	AskRequested bool
}

// Ruling is what happens to a request. The zero value refuses.
type Ruling uint8

const (
	// Refuse ends the request without a question.
	Refuse Ruling = iota
	// Propose returns the request, unrun, to whoever started the work.
	Propose
	// Ask waits for an admin's approval.
	Ask
	// RunRead runs the request in the sandbox.
	RunRead
	// RunAuto runs routine work through the fuse.
	RunAuto
	// RunYolo runs through the fuse because an admin turned questions off.
	RunYolo
	// RunApproved runs through the fuse because typing it was the approval.
	RunApproved
)

// Decision is a ruling and, where the verdict alone does not explain it, a
// sentence that does.
type Decision struct {
	Ruling Ruling
	Why    string
}

// Decide applies the policy table; the first matching row wins.
func Decide(r Request) Decision {
	admin := r.Role == Admin
	switch {
	case r.Verdict >= classify.Forbidden:
		return Decision{Ruling: Refuse}
	case r.HostHelper && (!admin || r.Observe):
		return Decision{Refuse, "Commands on the host need an admin, outside observe mode."}
	case r.Verdict == classify.Safe:
		return Decision{Ruling: RunRead}
	case !admin:
		return Decision{Refuse, "Viewers can only run plain reads. Ask an admin."}
	case r.Observe && !r.SparesServers:
		return Decision{Refuse, "Pipe is in observe mode and runs only plain reads. Set security.observe = false to allow more."}
	case r.Origin == Outside && r.Private:
		return Decision{Refuse, "Secrets and Pipe's own files are closed to outside agents."}
	case r.Origin == Background:
		return Decision{Propose, "Background work only reads."}
	}
	if why := mustAsk(r); why != "" {
		return Decision{Ask, why}
	}
	routine := r.Verdict == classify.Routine || (r.Preapproved && r.Verdict == classify.Confirm)
	switch {
	case r.Verdict != classify.Routine && r.Verdict != classify.Confirm:
		return Decision{Ask, "The action could not be classified."}
	case r.Preapproved && r.Origin == Typed && !r.AskRequested:
		return Decision{Ruling: RunApproved}
	case r.Yolo:
		return Decision{Ruling: RunYolo}
	case !routine, r.AskRequested && r.Origin == Typed:
		return Decision{Ruling: Ask}
	case r.AskRequested:
		return Decision{Ask, "Confirmation was requested for this change."}
	case !r.Autonomy:
		return Decision{Ask, "Autonomy is off, so every change asks."}
	default:
		return Decision{Ruling: RunAuto}
	}
}

// mustAsk names the circumstance, if any, that neither autonomy nor YOLO overrides.
func mustAsk(r Request) string {
	switch {
	case r.TwoPerson:
		return "This kind of change needs a second admin."
	case r.Origin != Typed && r.Origin != Model:
		return "An outside agent asked for this."
	case r.Tainted:
		return "This turn has read text from outside, which could have suggested the change."
	case r.DeniedEarlier:
		return "You denied something earlier in this turn."
	case r.Stale:
		return "The message that asked for this is over 5 minutes old."
	case r.NoBackup:
		return "No backup can be taken."
	case r.Overwrites:
		return "It overwrites a later change."
	case r.Protected:
		return "It touches something that is marked as protected."
	case r.OutsideService:
		return "Such a call to an outside service asks every time."
	case r.ChangesPipe:
		return "It changes Pipe itself."
	default:
		return ""
	}
}
