package llm

import (
	"errors"
	"fmt"
	"time"
)

// Kind sorts failures by what can be done about them.
type Kind string

// The kinds of failure.
const (
	Rejected     Kind = "rejected"
	BadKey       Kind = "bad key"
	Quota        Kind = "quota"
	RateLimited  Kind = "rate limited"
	UnknownModel Kind = "unknown model"
	NoTools      Kind = "no tools"
	TooLong      Kind = "too long"
	Blocked      Kind = "blocked"
	Unavailable  Kind = "unavailable"
	Unreachable  Kind = "unreachable"
	TimedOut     Kind = "timed out"
	// Garbled is an answer that is empty, cut off or not in the protocol.
	Garbled Kind = "garbled"
	// StaleReplay means that the provider no longer accepts a Raw message.
	StaleReplay Kind = "stale replay"
	// NoThinking means that the model takes tools only with reasoning turned off.
	NoThinking Kind = "no thinking"
	// Off means that Pipe made no request; Detail is the whole sentence.
	Off Kind = "off"
)

// Error is a failed request. Its text is one sentence for the person, saying
// what to do, and never holds the key.
type Error struct {
	Kind            Kind
	Provider, Model string
	// Detail is the provider's own explanation.
	Detail string
	// After is the delay that the provider asked for, if it did.
	After time.Duration
}

func (e *Error) Error() string {
	switch e.Kind {
	case Off:
		return e.Detail
	case BadKey:
		return fmt.Sprintf("%s did not accept the API key%s; set a valid one and restart Pipe, or switch with /providers.", e.Provider, e.aside())
	case Quota:
		return fmt.Sprintf("The %s quota or credit for %s is spent; wait for it to renew, add credit, or switch with /providers.", e.Provider, e.Model)
	case RateLimited:
		return fmt.Sprintf("%s is limiting requests; try again in %s, or switch with /providers.", e.Provider, max(e.After, time.Minute).Round(time.Second))
	case UnknownModel:
		return fmt.Sprintf("%s does not serve the model %s, which may have been retired; choose another with /providers %s MODEL, or check model.name and model.base_url.", e.Provider, e.Model, e.Provider)
	case NoTools:
		return fmt.Sprintf("%s cannot call tools on %s%s; choose a model that can with /providers %s MODEL.", e.Model, e.Provider, e.aside(), e.Provider)
	case TooLong:
		return fmt.Sprintf("The conversation is too long for %s; start again with /new, or send less at once.", e.Model)
	case Blocked:
		return fmt.Sprintf("%s declined to answer%s; rephrase the request, or start again with /new.", e.Provider, e.aside())
	case Unavailable:
		return fmt.Sprintf("%s is having trouble%s; try again in a few minutes, or switch with /providers.", e.Provider, e.aside())
	case Unreachable:
		return fmt.Sprintf("Pipe could not reach %s%s; check this server's network and model.base_url.", e.Provider, e.aside())
	case TimedOut:
		return fmt.Sprintf("%s did not answer in time; try again, or choose a faster model with /providers.", e.Provider)
	case Garbled:
		return fmt.Sprintf("%s sent no usable answer%s; try again, or switch with /providers.", e.Provider, e.aside())
	default:
		return fmt.Sprintf("%s rejected the request%s; start again with /new, or switch with /providers.", e.Provider, e.aside())
	}
}

func (e *Error) aside() string {
	if e.Detail == "" {
		return ""
	}
	return " (" + e.Detail + ")"
}

// KindOf returns the kind of an *Error, and "" for anything else.
func KindOf(err error) Kind {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return ""
}
