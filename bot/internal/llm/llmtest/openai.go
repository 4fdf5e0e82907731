package llmtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// issuedPrefix starts the id of each call that the fake makes.
const issuedPrefix = "call_"

var (
	openaiName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`) })
	foreignID  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9]{9}$`) })
)

// openaiWire is as strict as the strictest of the compatible services: it
// wants its reasoning and signatures back, other ids nine characters long,
// and no user message straight after a tool's.
type openaiWire struct{}

type openaiRequest struct {
	Model    string
	Messages []openaiMessage
	Tools    []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        map[string]json.RawMessage
		}
	}
	ToolChoice string `json:"tool_choice"`
	Effort     string `json:"reasoning_effort"`
}

type openaiMessage struct {
	Role      string
	Content   json.RawMessage
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		Extra    struct{ Signature string } `json:"extra_content"`
	} `json:"tool_calls"`
}

func (openaiWire) key(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (openaiWire) read(r *http.Request, body []byte) (Request, error) {
	if r.URL.Path == "/v1/audio/transcriptions" {
		return readWhisper(r, body)
	}
	if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Content-Type") != "application/json" {
		return Request{}, fmt.Errorf("unknown path %s, or the body is not JSON", r.URL.Path)
	}
	wire, err := decodeStrictly[openaiRequest](body)
	if err != nil {
		return Request{}, fmt.Errorf("Unrecognized request argument supplied: %w", err)
	}
	request := Request{Model: wire.Model, TextOnly: wire.ToolChoice == "none"}
	if wire.Model == "" || len(wire.Tools) > 128 || len(wire.Tools) == 0 && (wire.Tools != nil || wire.ToolChoice != "") {
		return request, errors.New("model is required, tools must hold 1 to 128 items, and tool_choice needs tools")
	}
	for _, tool := range wire.Tools {
		f := tool.Function
		if tool.Type != "function" || !openaiName().MatchString(f.Name) || slices.Contains(request.Tools, f.Name) || f.Parameters["properties"] == nil {
			return request, fmt.Errorf("Invalid function %q: its name is unfit or repeated, or its object schema is missing properties", f.Name)
		}
		request.Tools = append(request.Tools, f.Name)
	}
	var open []ToolCall
	for _, message := range wire.Messages {
		if open, err = message.addTo(&request, open); err != nil {
			return request, err
		}
	}
	if n := len(request.Messages); n == 0 || len(open) > 0 || request.Messages[0].Role != User || request.Messages[n-1].Role == Assistant {
		return request, errors.New("messages must start with the user's, and end with the user's or with a result for every call")
	}
	request.probe = request.System == "" && request.Text() == "Reply with the word OK."
	return request, nil
}

// addTo takes and returns the calls that are still without a result.
func (m openaiMessage) addTo(request *Request, open []ToolCall) ([]ToolCall, error) {
	message, err := m.content()
	if err != nil {
		return nil, err
	}
	last := &Message{}
	if n := len(request.Messages); n > 0 {
		last = &request.Messages[n-1]
	}
	switch {
	case m.Role == "tool":
		if len(open) == 0 || open[0].ID != m.CallID {
			return nil, errors.New("messages with role 'tool' must be a response to a preceding message with 'tool_calls'")
		}
		if last.Role == Tools {
			last.Results = append(last.Results, message.Text)
		} else {
			request.Messages = append(request.Messages, Message{Role: Tools, Results: []string{message.Text}})
		}
		return open[1:], nil
	case len(open) > 0:
		return nil, errors.New("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.")
	case m.Role == "system" && last.Role == "":
		request.System = message.Text
		return nil, nil
	case message.Role != User && message.Role != Assistant, message.Role == User && last.Role == Tools:
		return nil, fmt.Errorf("Unexpected role %q after role %q", m.Role, last.Role)
	case message.Text == "" && len(m.Calls) == 0, m.Calls != nil && len(m.Calls) == 0:
		return nil, errors.New("a message must have either content or tool_calls, and tool_calls must not be empty")
	}
	for _, call := range m.Calls {
		issued := strings.HasPrefix(call.ID, issuedPrefix)
		switch {
		case issued && (m.Reasoning == "" || call.Extra.Signature != signature(call.ID)):
			return nil, errors.New("The reasoning_content and extra_content of a tool call must be passed back to the API.")
		case !issued && !foreignID().MatchString(call.ID):
			return nil, fmt.Errorf("Tool call id was %q but must be a-z, A-Z, 0-9, with a length of 9.", call.ID)
		case call.Type != "function" || !json.Valid([]byte(call.Function.Arguments)):
			return nil, errors.New("a tool call needs the type 'function' and arguments that are valid JSON")
		}
		message.Calls = append(message.Calls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
	}
	request.Messages = append(request.Messages, message)
	return message.Calls, nil
}

func (m openaiMessage) content() (Message, error) {
	message := Message{Role: Role(m.Role)}
	if m.Content == nil || json.Unmarshal(m.Content, &message.Text) == nil {
		return message, nil
	}
	parts, err := decodeStrictly[[]struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}](m.Content)
	for _, part := range parts {
		message.Text += part.Text
		if part.Type == "image_url" {
			mime, _, found := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,")
			if !found || !strings.HasPrefix(mime, "image/") {
				return message, errors.New("Invalid image URL")
			}
			message.Media = append(message.Media, mime)
		}
	}
	return message, err
}

func readWhisper(r *http.Request, body []byte) (Request, error) {
	r.Body = io.NopCloser(bytes.NewReader(body))
	_, file, err := r.FormFile("file")
	if err != nil {
		return Request{}, err
	}
	_, format, _ := strings.Cut(file.Filename, ".")
	if !slices.Contains(strings.Fields("flac m4a mp3 mp4 mpeg mpga oga ogg wav webm"), format) || r.FormValue("model") == "" {
		return Request{}, errors.New("Invalid file format, or no model")
	}
	return Request{Model: r.FormValue("model"), Messages: []Message{{Role: User, Media: []string{file.Filename}}}, whisper: true}, nil
}

func (openaiWire) answer(w http.ResponseWriter, request Request, step Step, serial int) {
	if request.whisper {
		fmt.Fprintf(w, `{"text":%s}`, quote(step.text))
		return
	}
	var calls []string
	for i, call := range step.calls {
		id := fmt.Sprintf("%s%d_%d", issuedPrefix, serial, i)
		calls = append(calls, fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%s,"arguments":%s},"extra_content":{"signature":%q}}`,
			id, quote(call.Name), quote(call.Args), signature(id)))
	}
	content, finish := "null", "stop" // as some servers say even beside calls
	if step.text != "" {
		content = quote(step.text)
	}
	if step.truncated {
		finish = "length"
	}
	fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%s,"reasoning_content":"(private thoughts)","tool_calls":[%s]},"finish_reason":%q}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`, content, strings.Join(calls, ","), finish, InputTokens, OutputTokens)
}

func (openaiWire) fail(w http.ResponseWriter, step Step) {
	send := func(status int, code, message string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":{"message":%s,"code":%q}}`, quote(message), code)
	}
	switch step.failure {
	case BadKey:
		send(401, "invalid_api_key", "Incorrect API key provided: "+Key+".")
	case QuotaSpent:
		send(429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details.")
	case rateLimited:
		w.Header().Set("Retry-After", fmt.Sprintf("%g", step.delay.Seconds()))
		send(429, "rate_limit_exceeded", "Rate limit reached for requests per min.")
	case RetiredModel:
		send(404, "model_not_found", "The model does not exist or you do not have access to it.")
	case Overloaded:
		send(529, "overloaded_error", "Overloaded")
	case TooLong:
		send(400, "context_length_exceeded", "The messages exceed this model's maximum context length.")
	case Filtered:
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":null},"finish_reason":"content_filter"}]}`)
	case Empty:
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":""},"finish_reason":"stop"}]}`)
	case BrokenOff:
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"Half an ans"}}],"error":{"code":502,"message":"Provider disconnected"}}`)
	default:
		send(400, "invalid_request_error", step.text)
	}
}
