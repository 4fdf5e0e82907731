package llmtest

import (
	"bytes"
	"slices"
	"strings"
)

// Request is what the fake received, the same for both protocols.
type Request struct {
	// Raw is the body as it arrived.
	Raw    []byte
	Model  string
	System string
	// Tools names the declared tools, and TextOnly says that none may be called.
	Tools    []string
	TextOnly bool
	Messages []Message

	// probe is a check of the key, which is answered but not recorded.
	probe bool
	// whisper is a request for a transcript.
	whisper bool
}

// Role says who a message is from.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tools     Role = "tools"
)

// Message is one entry of the history. A step's results form one message.
type Message struct {
	Role Role
	Text string
	// Media holds the MIME type of each picture or recording. For a Whisper
	// request it holds the file's name.
	Media   []string
	Calls   []ToolCall
	Results []string
}

// ToolCall is a call in the history.
type ToolCall struct{ ID, Name, Args string }

// Turn returns the messages from the person's latest on.
func (r Request) Turn() []Message {
	for i, message := range slices.Backward(r.Messages) {
		if message.Role == User {
			return r.Messages[i:]
		}
	}
	return nil
}

// Text returns the person's latest message, with any data framed in it.
func (r Request) Text() string { return r.Turn()[0].Text }

// Step counts the rounds of tool calls that this turn has behind it.
func (r Request) Step() int { return len(r.Turn()) / 2 }

// Results returns the tool results that the request ends with, if it does.
func (r Request) Results() []string { return r.Messages[len(r.Messages)-1].Results }

// Result returns Results as one text.
func (r Request) Result() string { return strings.Join(r.Results(), "\n") }

// Contains reports whether the text is anywhere in the request, however it was encoded.
func (r Request) Contains(text string) bool {
	holds := func(s string) bool { return strings.Contains(s, text) }
	escaped := quote(text)
	return bytes.Contains(r.Raw, []byte(text)) || bytes.Contains(r.Raw, []byte(escaped[1:len(escaped)-1])) || holds(r.System) ||
		slices.ContainsFunc(r.Messages, func(m Message) bool {
			return holds(m.Text) || slices.ContainsFunc(m.Results, holds) ||
				slices.ContainsFunc(m.Calls, func(c ToolCall) bool { return holds(c.Args) })
		})
}
