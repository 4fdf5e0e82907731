// Package llm describes an exchange with a language model without reference
// to a provider. Each subpackage speaks one wire protocol, and can send a
// history that another one wrote.
package llm

import (
	"context"
	"encoding/json"
	"fmt"
)

// Model answers requests. Its error is an *Error, or that of an ended context.
type Model interface {
	Generate(ctx context.Context, request Request) (Response, error)
}

// Role says who a message is from.
type Role string

// The roles. An Assistant message with calls is followed by exactly one
// Results message, which answers all of them in order.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Results   Role = "results"
)

// Message is one entry of a history. Histories are stored as JSON.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Media goes with a User message and is never stored with it.
	Media []Media `json:"-"`
	Calls []Call  `json:"calls,omitempty"`
	// Results holds the answer to each call of the message before.
	Results []string `json:"results,omitempty"`
	// Raw is an Assistant message as it arrived, with the signatures and
	// reasoning that its provider wants back. Only the same Source is given it.
	Raw    json.RawMessage `json:"raw,omitempty"`
	Source string          `json:"source,omitempty"`
}

// Media is a picture or a recording.
type Media struct {
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

// Call is a model's use of a tool.
type Call struct {
	// ID is the provider's name for the call, if it gave one.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Args is what the model wrote, which need not be valid JSON.
	Args string `json:"args,omitempty"`
}

// Object returns the arguments if they are a JSON object, and otherwise an
// empty one and false. No arguments at all count as an empty object.
func (c Call) Object() (json.RawMessage, bool) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(c.Args), &fields); err != nil || fields == nil {
		return json.RawMessage("{}"), err == nil || c.Args == ""
	}
	return json.RawMessage(c.Args), true
}

// Tool describes something that the model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments; empty means that there are none.
	Schema json.RawMessage
}

// Request asks for the next message of a history.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// TextOnly keeps the tools declared but forbids calling them.
	TextOnly bool
	// Worker asks for the cheaper model, where one is configured.
	Worker bool
	// Waiting, if set, is given a line for the person before each long pause.
	Waiting func(line string)
}

// Response is the model's next message. Usage may be set beside an error.
type Response struct {
	Message Message
	Usage   Usage
	// Truncated reports that the model ran into its output limit.
	Truncated bool
}

// Usage is what a request consumed. Output includes the model's thinking.
type Usage struct {
	Input, Output int64
	// Dollars is set by the few providers that report a cost.
	Dollars float64
}

// Size returns the bytes of text in the message.
func (m Message) Size() int {
	size := len(m.Text)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Args)
	}
	for _, result := range m.Results {
		size += len(result)
	}
	return size
}

// CallID names a call by its place in a history, for a provider that did not
// write it. Nine letters and digits is the one form that all of them accept.
func CallID(message, call int) string { return fmt.Sprintf("m%04dc%03d", message, call) }
