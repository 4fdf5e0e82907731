package gemini

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

// foreignSignature is what the service accepts on a call that it did not write.
const foreignSignature = "skip_thought_signature_validator"

// exchange is one request and its answer. It reaches the transport through
// the request's context.
type exchange struct {
	endpoint llm.Endpoint
	request  llm.Request
	thinking string
	answer   answer
}

type exchangeKey struct{}

// transport completes the library's request, sends it to the exchange's
// endpoint, and hands back only as much of the answer as the library can read.
type transport struct{}

func (transport) RoundTrip(request *http.Request) (*http.Response, error) {
	x, ok := request.Context().Value(exchangeKey{}).(*exchange)
	if !ok || request.Body == nil {
		return nil, errors.New("the library made a request that Pipe did not ask for")
	}
	defer request.Body.Close()
	body, err := x.complete(request.Body)
	if err != nil {
		return nil, err
	}
	stream, err := x.endpoint.Send(request.Context(), request.URL.RequestURI(), header(x.endpoint), body)
	if err != nil {
		return nil, err
	}
	if err := x.read(stream); err != nil {
		return nil, err
	}
	merged, err := x.answer.forLibrary()
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(merged)), Request: request}, nil
}

// wireRequest leaves out the library's candidateCount, which current models refuse.
type wireRequest struct {
	Model             string          `json:"model,omitempty"`
	SystemInstruction json.RawMessage `json:"systemInstruction,omitempty"`
	Contents          []wireContent   `json:"contents"`
	Tools             []struct {
		Functions []struct {
			Name        string          `json:"name"`
			Description string          `json:"description,omitempty"`
			Schema      json.RawMessage `json:"parametersJsonSchema,omitempty"`
		} `json:"functionDeclarations"`
	} `json:"tools,omitempty"`
	ToolConfig       json.RawMessage `json:"toolConfig,omitempty"`
	GenerationConfig struct {
		Thinking struct {
			Level string `json:"thinkingLevel"`
		} `json:"thinkingConfig,omitzero"`
	} `json:"generationConfig,omitzero"`
	// Store is always false: unless told so, the service may keep the request.
	Store bool `json:"store"`
}

type wireContent struct {
	Role  string          `json:"role"`
	Parts json.RawMessage `json:"parts"`
}

type part struct {
	Text      string    `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Call      *function `json:"functionCall,omitempty"`
	Response  *function `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

type function struct {
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	Response json.RawMessage `json:"response,omitempty"`
}

// complete adds what the library has no field for.
func (x *exchange) complete(body io.Reader) ([]byte, error) {
	var wire wireRequest
	if err := json.NewDecoder(body).Decode(&wire); err != nil {
		return nil, err
	}
	messages := x.request.Messages
	for i, message := range messages {
		var err error
		switch message.Role {
		case llm.Assistant:
			wire.Contents[i].Parts, err = x.modelParts(i)
		case llm.Results:
			wire.Contents[i].Parts, err = x.withIDs(wire.Contents[i].Parts, i-1)
		}
		if err != nil {
			return nil, err
		}
	}
	for i, tool := range x.request.Tools {
		wire.Tools[0].Functions[i].Schema = tool.Schema
	}
	wire.GenerationConfig.Thinking.Level = x.thinking
	return json.Marshal(wire)
}

// modelParts replays a message that this model wrote, and rebuilds any other.
func (x *exchange) modelParts(index int) (json.RawMessage, error) {
	message := x.request.Messages[index]
	if message.Source == x.endpoint.Source() {
		return message.Raw, nil
	}
	var parts []part
	if message.Text != "" {
		parts = append(parts, part{Text: message.Text})
	}
	for i, call := range message.Calls {
		args, _ := call.Object()
		p := part{Call: &function{ID: x.callID(index, i), Name: call.Name, Args: args}}
		if i == 0 {
			p.Signature = foreignSignature
		}
		parts = append(parts, p)
	}
	return json.Marshal(parts)
}

// withIDs gives each function response the id of the call that it answers.
func (x *exchange) withIDs(responses json.RawMessage, callsAt int) (json.RawMessage, error) {
	var parts []part
	if err := json.Unmarshal(responses, &parts); err != nil {
		return nil, err
	}
	for i, p := range parts {
		p.Response.ID = x.callID(callsAt, i)
	}
	return json.Marshal(parts)
}

func (x *exchange) callID(message, call int) string {
	if m := x.request.Messages[message]; m.Source == x.endpoint.Source() {
		return m.Calls[call].ID
	}
	return llm.CallID(message, call)
}
