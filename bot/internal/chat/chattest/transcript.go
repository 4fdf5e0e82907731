// Package chattest holds what the fake chat platforms share.
package chattest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for anything.
const Patience = 60 * time.Second

// Message is something that the bot posted, as a person would see it.
type Message struct {
	ID, Chat, Thread string
	// Text has no markup; Raw is what the bot sent.
	Text, Raw string
	Buttons   []Button
	File      *File
	// Edits counts how often the message was changed.
	Edits int
	// OnlyFor is set if nobody else in the chat can see the message.
	OnlyFor string
}

// Button is a button under a message.
type Button struct{ Label, Data string }

// File is an upload.
type File struct {
	Name    string
	Data    []byte
	Picture bool
}

// Button returns the button with the label.
func (m Message) Button(label string) (Button, bool) {
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
	if i < 0 {
		return Button{}, false
	}
	return m.Buttons[i], true
}

func (m Message) String() string {
	text := fmt.Sprintf("#%s %q", m.ID, m.Text)
	for _, button := range m.Buttons {
		text += " [" + button.Label + "]"
	}
	if m.File != nil {
		text += fmt.Sprintf(" (file %s, %d bytes)", m.File.Name, len(m.File.Data))
	}
	return text
}

// Transcript records the bot's messages. The zero value is ready for use.
type Transcript struct {
	mu      sync.Mutex
	chats   map[string][]*entry
	changed map[string]*Signal
}

type entry struct {
	Message
	taken bool
}

// signal needs r.mu.
func (r *Transcript) signal(chat string) *Signal {
	if r.chats == nil {
		r.chats, r.changed = map[string][]*entry{}, map[string]*Signal{}
	}
	if r.changed[chat] == nil {
		r.changed[chat] = new(Signal)
	}
	return r.changed[chat]
}

// Add records a new message.
func (r *Transcript) Add(m Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.signal(m.Chat).Fire()
	r.chats[m.Chat] = append(r.chats[m.Chat], &entry{Message: m})
}

// Replace records an edit.
func (r *Transcript) Replace(m Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, old := range r.chats[m.Chat] {
		if old.ID == m.ID {
			m.Thread, m.Edits = old.Thread, old.Edits+1
			*old = entry{Message: m}
		}
	}
	r.signal(m.Chat).Fire()
}

// Find returns the current form of a message.
func (r *Transcript) Find(chat, id string) (Message, bool) {
	for _, m := range r.In(chat) {
		if m.ID == id {
			return m, true
		}
	}
	return Message{}, false
}

// In returns a chat's messages in their current form, oldest first.
func (r *Transcript) In(chat string) []Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	var messages []Message
	for _, e := range r.chats[chat] {
		messages = append(messages, e.Message)
	}
	return messages
}

// take returns the oldest match that has not been taken since its last edit.
func (r *Transcript) take(chat string, match func(Message) bool) (Message, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.chats[chat] {
		if !e.taken && match(e.Message) {
			e.taken = true
			return e.Message, true
		}
	}
	return Message{}, false
}

// View is one chat of a transcript. Each Wait returns the oldest matching
// message that no Wait has returned yet, where an edit counts as new, and
// fails the test if none comes.
type View struct {
	T          testing.TB
	Transcript *Transcript
	Chat       string
}

// Messages returns all that the bot has posted in the chat.
func (v View) Messages() []Message { return v.Transcript.In(v.Chat) }

// Wait waits for a message that contains all the texts.
func (v View) Wait(texts ...string) Message {
	v.T.Helper()
	return v.WaitFor(fmt.Sprintf("a message with %q", texts), func(m Message) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
	})
}

// WaitButton waits for a message with the button.
func (v View) WaitButton(label string) Message {
	v.T.Helper()
	return v.WaitFor("a button "+label, func(m Message) bool { _, ok := m.Button(label); return ok })
}

// WaitFile waits for an upload.
func (v View) WaitFile() File {
	v.T.Helper()
	return *v.WaitFor("a file", func(m Message) bool { return m.File != nil }).File
}

// WaitFor waits for a message that matches.
func (v View) WaitFor(what string, match func(Message) bool) (found Message) {
	v.T.Helper()
	v.Transcript.mu.Lock()
	changed := v.Transcript.signal(v.Chat)
	v.Transcript.mu.Unlock()
	if !changed.Await(func() (ok bool) { found, ok = v.Transcript.take(v.Chat, match); return ok }) {
		var seen strings.Builder
		for _, m := range v.Messages() {
			fmt.Fprintf(&seen, "\n  %.1500s", m)
		}
		v.T.Fatalf("waited in vain for %s in chat %s, which holds:%s", what, v.Chat, &seen)
	}
	return found
}
