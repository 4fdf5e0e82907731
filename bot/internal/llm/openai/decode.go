package openai

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

type wireResponse struct {
	Error   *json.RawMessage
	Choices []struct {
		Message      object
		FinishReason string `json:"finish_reason"`
	}
	Usage struct {
		Input  int64   `json:"prompt_tokens"`
		Output int64   `json:"completion_tokens"`
		Total  int64   `json:"total_tokens"`
		Cost   float64 `json:"cost"`
	}
}

func decode(endpoint llm.Endpoint, body []byte) (llm.Response, error) {
	var wire wireResponse
	if err := json.Unmarshal(body, &wire); err != nil {
		return llm.Response{}, endpoint.Fail(llm.Garbled, "it is not Chat Completions JSON, so check model.base_url")
	}
	// Some providers count thinking only in the total.
	u := wire.Usage
	response := llm.Response{Usage: llm.Usage{Input: u.Input, Output: max(u.Output, u.Total-u.Input), Dollars: u.Cost}}
	if wire.Error != nil {
		return response, endpoint.Diagnose(http.StatusOK, nil, *wire.Error)
	}
	if len(wire.Choices) == 0 {
		return response, endpoint.Fail(llm.Garbled, "it was empty")
	}
	choice := wire.Choices[0]
	message, err := decodeMessage(choice.Message)
	switch {
	case choice.FinishReason == "content_filter":
		return response, endpoint.Fail(llm.Blocked, "its filter stopped the answer")
	case choice.FinishReason == "error":
		return response, endpoint.Fail(llm.Unavailable, "the answer broke off")
	case err != nil:
		return response, endpoint.Fail(llm.Garbled, err.Error())
	case message.Text == "" && len(message.Calls) == 0:
		return response, endpoint.Fail(llm.Garbled, "it was empty")
	}
	message.Source = endpoint.Source()
	response.Message, response.Truncated = message, choice.FinishReason == "length"
	return response, nil
}

// decodeMessage reads a message, and keeps it in a form fit to be sent back:
// every unknown field stays, and what a server would refuse is mended.
func decodeMessage(fields object) (llm.Message, error) {
	message := llm.Message{Role: llm.Assistant, Text: strings.TrimSpace(text(fields["content"]) + text(fields["refusal"]))}
	var calls []object
	if raw := fields["tool_calls"]; raw != nil {
		if err := json.Unmarshal(raw, &calls); err != nil {
			return message, err
		}
	}
	if message.Text == "" && len(calls) == 0 {
		return message, nil
	}
	seen := map[string]bool{"": true}
	for _, wire := range calls {
		var function wireFunction
		if err := json.Unmarshal(wire["function"], &function); err != nil {
			return message, err
		}
		if function.Name == "" {
			return message, errors.New("a tool call has no name")
		}
		call := llm.Call{ID: text(wire["id"]), Name: function.Name, Args: string(function.Arguments)}
		if strings.HasPrefix(call.Args, `"`) {
			call.Args = strings.TrimSpace(text(function.Arguments))
		}
		if seen[call.ID] {
			call.ID = rand.Text()[:9]
		}
		seen[call.ID] = true
		message.Calls = append(message.Calls, call)

		args, _ := call.Object()
		function.Arguments = quote(string(args))
		wire["id"], wire["type"] = quote(call.ID), quote("function")
		wire["function"], _ = json.Marshal(function) // it was just decoded
	}
	fields["role"] = quote("assistant")
	delete(fields, "tool_calls")
	if len(calls) > 0 {
		fields["tool_calls"], _ = json.Marshal(calls) // as were these
	} else if text(fields["content"]) == "" {
		fields["content"] = quote(message.Text)
	}
	var err error
	message.Raw, err = json.Marshal(fields)
	return message, err
}

// text reads a string, or the text parts of a list. Anything else is empty.
func text(raw json.RawMessage) string {
	var whole string
	if json.Unmarshal(raw, &whole) == nil {
		return whole
	}
	var parts []struct{ Type, Text string }
	_ = json.Unmarshal(raw, &parts)
	for _, p := range parts {
		if p.Type == "text" {
			whole += p.Text
		}
	}
	return whole
}
