// Package gemini speaks to Google's Gemini API through generative-ai-go.
//
// The library predates thought signatures and call ids, and cannot finish a
// tool loop on current models by itself. A transport beneath it adds what the
// service now demands, and holds the key, which the library never sees.
package gemini

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/google/generative-ai-go/genai"
	"google.golang.org/api/option"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

const apiVersion = "/v1beta"

// Client serves any model and key. Keep one for the life of the process: the
// library, which starts on first use, has goroutines that cannot be stopped.
type Client struct {
	// Thinking is low, medium, high, or empty for the model's own default.
	Thinking string

	mu      sync.Mutex
	library *genai.Client
}

// Generate makes one attempt at a request.
func (c *Client) Generate(ctx context.Context, endpoint llm.Endpoint, request llm.Request) (llm.Response, error) {
	library, err := c.start(ctx, endpoint.BaseURL)
	if err != nil {
		return llm.Response{}, endpoint.Fail(llm.Unreachable, err.Error())
	}
	history := contents(request.Messages)
	if len(history) == 0 {
		return llm.Response{}, endpoint.Fail(llm.Rejected, "it holds no message")
	}
	// A session keeps a message that failed, so each attempt has its own.
	session := model(library, endpoint.Model, request).StartChat()
	last := len(history) - 1
	session.History = history[:last]

	x := &exchange{endpoint: withoutVersion(endpoint), request: request, thinking: c.Thinking}
	answer, err := session.SendMessage(context.WithValue(ctx, exchangeKey{}, x), history[last].Parts...)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return llm.Response{Usage: x.answer.usage}, failure
	}
	if err != nil {
		return llm.Response{}, cmp.Or(ctx.Err(), error(endpoint.Fail(llm.Garbled, err.Error())))
	}
	return x.response(answer)
}

// Check reports whether the key is accepted and the model served. It uses no quota.
func (c *Client) Check(ctx context.Context, endpoint llm.Endpoint) error {
	path := apiVersion + "/models/" + url.PathEscape(strings.TrimPrefix(endpoint.Model, "models/"))
	_, err := withoutVersion(endpoint).Send(ctx, path, header(endpoint), nil)
	return err
}

func (c *Client) start(ctx context.Context, baseURL string) (*genai.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.library != nil {
		return c.library, nil
	}
	base, err := url.Parse(baseURL)
	if err != nil {
		return nil, errors.New("the base URL is not an address")
	}
	// The library also builds a gRPC client that bypasses the transport. A key
	// keeps it from searching for cloud credentials, and an endpoint of the
	// form scheme://host:port is one that it cannot dial.
	c.library, err = genai.NewClient(context.WithoutCancel(ctx),
		option.WithAPIKey("held-by-the-transport"),
		option.WithEndpoint(base.Scheme+"://"+net.JoinHostPort(base.Hostname(), cmp.Or(base.Port(), "443"))),
		option.WithHTTPClient(&http.Client{Transport: transport{}}),
		option.WithTelemetryDisabled(),
	)
	return c.library, err
}

func model(library *genai.Client, name string, request llm.Request) *genai.GenerativeModel {
	m := library.GenerativeModel(name)
	if request.System != "" {
		m.SystemInstruction = &genai.Content{Parts: []genai.Part{genai.Text(valid(request.System))}}
	}
	if len(request.Tools) == 0 {
		return m
	}
	functions := make([]*genai.FunctionDeclaration, len(request.Tools))
	for i, tool := range request.Tools {
		functions[i] = &genai.FunctionDeclaration{Name: tool.Name, Description: valid(tool.Description)}
	}
	m.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	if request.TextOnly {
		m.ToolConfig = &genai.ToolConfig{FunctionCallingConfig: &genai.FunctionCallingConfig{Mode: genai.FunctionCallingNone}}
	}
	return m
}

// contents returns one content for each message. The transport relies on
// that, and fills in the parts of the model's own.
func contents(messages []llm.Message) []*genai.Content {
	all := make([]*genai.Content, len(messages))
	for i, message := range messages {
		content := &genai.Content{Role: "user"}
		switch message.Role {
		case llm.Assistant:
			content.Role = "model"
		case llm.Results:
			for j, result := range message.Results {
				name := valid(messages[i-1].Calls[j].Name)
				content.Parts = append(content.Parts, genai.FunctionResponse{Name: name, Response: map[string]any{"output": valid(result)}})
			}
		default:
			content.Parts = []genai.Part{genai.Text(valid(message.Text))}
			for _, media := range message.Media {
				content.Parts = append(content.Parts, genai.Blob{MIMEType: media.MIME, Data: media.Data})
			}
		}
		all[i] = content
	}
	return all
}

// valid mends text that the library would refuse to encode.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// withoutVersion accepts a base URL given with or without the API's version.
func withoutVersion(endpoint llm.Endpoint) llm.Endpoint {
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimRight(endpoint.BaseURL, "/"), apiVersion)
	return endpoint
}

func header(endpoint llm.Endpoint) http.Header {
	return http.Header{"Content-Type": {"application/json"}, "X-Goog-Api-Key": {endpoint.Key}}
}
