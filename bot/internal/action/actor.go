package action

import (
	"time"

	"github.com/pipe-chatops/pipe/security/policy"
)

// Conversation is one person's thread of talk in one place.
type Conversation struct {
	Platform string `json:"platform"`
	Chat     string `json:"chat,omitempty"`
	Thread   string `json:"thread,omitempty"`
	Person   string `json:"person"`
}

// Key identifies the conversation in storage.
func (c Conversation) Key() string {
	return c.Platform + "|" + c.Chat + "|" + c.Thread + "|" + c.Person
}

// Who names the person across their conversations, as in "telegram:123".
func (c Conversation) Who() string { return c.Platform + ":" + c.Person }

// Actor is who stands behind a request. Only the core sets it.
type Actor struct {
	Conversation Conversation  `json:"conversation"`
	Name         string        `json:"name,omitempty"`
	Role         policy.Role   `json:"role"`
	Origin       policy.Origin `json:"origin"`
	// Via names background work done for the person, as in "worker:web-1".
	Via string `json:"via,omitempty"`

	// The rest describes the current turn.

	// AskedAt is when the person sent the message, and Stale whether it was
	// already old when Pipe came to it.
	AskedAt time.Time `json:"asked_at,omitzero"`
	Stale   bool      `json:"stale,omitempty"`
	Tainted bool      `json:"tainted,omitempty"`
	Denied  bool      `json:"denied,omitempty"`
}

// Label names the actor in the audit log and the journal.
func (a Actor) Label() string {
	if a.Via != "" {
		return a.Via + "@" + a.Conversation.Who()
	}
	return a.Conversation.Who()
}

// IsAdmin reports whether the actor may ask for changes.
func (a Actor) IsAdmin() bool { return a.Role == policy.Admin }
