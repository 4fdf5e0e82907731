// Package openai speaks the Chat Completions protocol, which most providers
// and local model servers offer. It uses no client library, because assistant
// messages must go back with fields that the libraries drop.
package openai

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

// Client serves one provider, and holds the ways in which it departs from the protocol.
type Client struct {
	// Thinking is low, medium, high, or empty for the model's own default.
	Thinking string
	// NeedsReasoning is for providers that refuse a tool call in the history
	// unless it has a reasoning_content field.
	NeedsReasoning bool

	// unthinking holds the models that call tools only with reasoning off.
	unthinking sync.Map
}

// Generate makes one attempt at a request. OpenAI's recent models refuse tools
// in this protocol unless reasoning is turned off, and say so; such a model is
// asked again, and from then on, as it wishes.
func (c *Client) Generate(ctx context.Context, endpoint llm.Endpoint, request llm.Request) (llm.Response, error) {
	if _, known := c.unthinking.Load(endpoint.Model); !known || len(request.Tools) == 0 {
		response, err := c.send(ctx, endpoint, request, c.Thinking)
		if llm.KindOf(err) != llm.NoThinking {
			return response, err
		}
		c.unthinking.Store(endpoint.Model, true)
	}
	return c.send(ctx, endpoint, request, "none")
}

func (c *Client) send(ctx context.Context, endpoint llm.Endpoint, request llm.Request, effort string) (llm.Response, error) {
	body, err := c.encode(endpoint, request, effort)
	if err != nil {
		return llm.Response{}, endpoint.Fail(llm.Rejected, err.Error())
	}
	answer, err := endpoint.Send(ctx, "/chat/completions", header(endpoint, "application/json"), body)
	if err != nil {
		return llm.Response{}, err
	}
	return decode(endpoint, answer)
}

// Check reports whether the key is accepted and the model served. It asks for
// one word, because some providers list their models without a key.
func (c *Client) Check(ctx context.Context, endpoint llm.Endpoint) error {
	_, err := c.Generate(ctx, endpoint, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Reply with the word OK."}}})
	return err
}

func header(endpoint llm.Endpoint, contentType string) http.Header {
	h := http.Header{"Content-Type": {contentType}}
	if endpoint.Key != "" {
		h.Set("Authorization", "Bearer "+endpoint.Key)
	}
	return h
}

// object is a JSON object whose fields are kept as they came.
type object map[string]json.RawMessage

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
