package openai

import (
	"encoding/base64"
	"encoding/json"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

type wireRequest struct {
	Model      string            `json:"model"`
	Messages   []json.RawMessage `json:"messages"`
	Tools      []wireTool        `json:"tools,omitempty"`
	ToolChoice string            `json:"tool_choice,omitempty"`
	Effort     string            `json:"reasoning_effort,omitempty"`
}

type wireMessage struct {
	Role      string          `json:"role"`
	Content   json.RawMessage `json:"content,omitempty"`
	Calls     []wireTool      `json:"tool_calls,omitempty"`
	CallID    string          `json:"tool_call_id,omitempty"`
	Reasoning *string         `json:"reasoning_content,omitempty"`
}

// wireTool is the declaration of a tool, or a call of one.
type wireTool struct {
	ID       string       `json:"id,omitempty"`
	Type     string       `json:"type"`
	Function wireFunction `json:"function"`
}

type wireFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
}

type wirePart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

func (c *Client) encode(endpoint llm.Endpoint, request llm.Request, effort string) ([]byte, error) {
	wire := wireRequest{Model: endpoint.Model, Effort: effort}
	add := func(message wireMessage) {
		encoded, _ := json.Marshal(message) // its raw fields were all encoded here
		wire.Messages = append(wire.Messages, encoded)
	}
	if request.System != "" {
		add(wireMessage{Role: "system", Content: quote(request.System)})
	}
	for i, message := range request.Messages {
		switch {
		case message.Role == llm.User:
			add(wireMessage{Role: "user", Content: userContent(message)})
		case message.Role == llm.Results:
			for j, result := range message.Results {
				id := llm.CallID(i-1, j)
				if calls := request.Messages[i-1]; calls.Source == endpoint.Source() {
					id = calls.Calls[j].ID
				}
				add(wireMessage{Role: "tool", CallID: id, Content: quote(result)})
			}
		case message.Source == endpoint.Source():
			wire.Messages = append(wire.Messages, message.Raw)
		default:
			add(c.rebuild(message, i))
		}
	}
	for _, tool := range request.Tools {
		function := wireFunction{Name: tool.Name, Description: tool.Description, Parameters: parameters(tool.Schema)}
		wire.Tools = append(wire.Tools, wireTool{Type: "function", Function: function})
	}
	if request.TextOnly && len(wire.Tools) > 0 {
		wire.ToolChoice = "none"
	}
	return json.Marshal(wire)
}

// rebuild writes an assistant message that another model produced.
func (c *Client) rebuild(message llm.Message, index int) wireMessage {
	wire := wireMessage{Role: "assistant"}
	if message.Text != "" {
		wire.Content = quote(message.Text)
	}
	for i, call := range message.Calls {
		args, _ := call.Object()
		function := wireFunction{Name: call.Name, Arguments: quote(string(args))}
		wire.Calls = append(wire.Calls, wireTool{ID: llm.CallID(index, i), Type: "function", Function: function})
	}
	if c.NeedsReasoning {
		wire.Reasoning = new("")
	}
	return wire
}

func userContent(message llm.Message) json.RawMessage {
	if len(message.Media) == 0 {
		return quote(message.Text)
	}
	parts := []wirePart{{Type: "text", Text: message.Text}}
	for _, media := range message.Media {
		p := wirePart{Type: "image_url"}
		p.Image.URL = "data:" + media.MIME + ";base64," + base64.StdEncoding.EncodeToString(media.Data)
		parts = append(parts, p)
	}
	encoded, _ := json.Marshal(parts) // strings always encode
	return encoded
}

// parameters makes sure of "properties", without which an object schema is refused.
func parameters(schema json.RawMessage) json.RawMessage {
	fields := object{"type": quote("object"), "properties": json.RawMessage("{}")}
	if len(schema) > 0 && json.Unmarshal(schema, &fields) != nil {
		return schema
	}
	encoded, _ := json.Marshal(fields) // they were just decoded
	return encoded
}
