package chat

import (
	"context"
	"fmt"
	"time"
)

// Adapter connects one platform. It decides nothing about who may do what.
type Adapter interface {
	// Platform is the name used in addresses, as in "telegram".
	Platform() string
	// Run hands events to the handler, in order, until ctx ends. It
	// reconnects by itself and reports trouble through Health.
	Run(ctx context.Context, handler Handler) error
	// Parts cuts a message into as many as the platform needs, each of which
	// Send delivers in one piece. The buttons go with the last.
	Parts(message Message) []Message
	// Send makes one attempt to deliver a part and returns its id for Edit.
	// An error other than *RetryError is final.
	Send(ctx context.Context, to Address, part Message) (id string, err error)
	// Edit replaces the text and buttons of a part sent earlier.
	Edit(ctx context.Context, to Address, id string, part Message) error
	// Health returns nil, or why the adapter cannot hear and what to do.
	Health() error
}

// RetryError reports a delivery that may succeed later.
type RetryError struct {
	// After is the delay that the platform asked for, if it did.
	After time.Duration
	Err   error
}

func (e *RetryError) Error() string { return fmt.Sprintf("temporary failure: %v", e.Err) }
func (e *RetryError) Unwrap() error { return e.Err }

// Handler receives what people do. Its methods return promptly and do the
// work afterwards.
type Handler interface {
	// Message accepts a message; once it returns, a crash cannot lose it.
	Message(ctx context.Context, in Incoming)
	// Press accepts a button press and returns a short notice for the presser.
	Press(ctx context.Context, press Press) string
	// Knows reports whether the person is an admin or a viewer, so that an
	// adapter need not download a stranger's files.
	Knows(from Person) bool
	// Menu lists the slash commands open to the person.
	Menu(from Person) []MenuItem
}

// Person is someone on a platform.
type Person struct {
	Platform string `json:"platform"`
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
}

// Incoming is a message from a person. Adapters never pass on edits, bots or
// anonymous senders.
type Incoming struct {
	// Event is unique on the platform and the same on redelivery. It is empty
	// where nothing is ever redelivered.
	Event  string    `json:"event,omitempty"`
	At     Address   `json:"at"`
	From   Person    `json:"from"`
	SentAt time.Time `json:"sent_at"`
	// Text is what the person typed; a command reads "/name arguments".
	Text string `json:"text,omitempty"`
	// Quoted is forwarded or quoted text, which is data and never a command.
	Quoted      string       `json:"quoted,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// ReplyTo is set if this is a reply to one of Pipe's messages.
	ReplyTo *Replied `json:"reply_to,omitempty"`
	// Done, if set, is called once the message is handled and its replies sent.
	Done func(State) `json:"-"`
}

// Replied describes the message that a reply points at.
type Replied struct {
	// Buttons holds the Data of its buttons.
	Buttons []string `json:"buttons,omitempty"`
}

// Attachment is a file that a person sent.
type Attachment struct {
	Name string `json:"name"`
	Data []byte `json:"data,omitempty"`
	// Spoken marks a voice message that the sender recorded.
	Spoken bool `json:"spoken,omitempty"`
	// Problem says why the file could not be fetched, such as its size.
	Problem string `json:"problem,omitempty"`
}

// Press is the press of a button.
type Press struct {
	// Event is as for Incoming.
	Event string
	At    Address
	From  Person
	Data  string
	// Done is as for Incoming.
	Done func(State)
}

// State is what a prompt or a badge shows about a conversation.
type State struct {
	Yolo bool
	// Waiting is set while a card awaits this person's yes or no.
	Waiting bool
}

// MenuItem is a slash command in a menu.
type MenuItem struct {
	Name, Help string
}

// Sender delivers messages, in order for each address, without making its
// caller wait for the platform.
type Sender interface {
	// Post queues a message.
	Post(to Address, message Message)
	// Put is Post the first time that it sees a key, and afterwards edits that
	// message in place, also across a restart. Only the newest edit need arrive.
	Put(key string, to Address, message Message)
	// Flush waits until all that is queued for the address has been delivered.
	Flush(ctx context.Context, to Address) error
}

// Paced is an adapter whose platform limits how fast a chat may be written to.
type Paced interface {
	// Pace is the interval between messages that the chat can sustain.
	Pace(to Address) time.Duration
}
