package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var geminiName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.:-]{0,127}$`) })

type geminiWire struct{}

// geminiRequest lacks candidateCount, the penalties and thinkingBudget, so
// they are refused like any unknown field.
type geminiRequest struct {
	Model             string
	SystemInstruction geminiContent
	Contents          []geminiContent
	Tools             []struct {
		FunctionDeclarations []struct {
			Name, Description    string
			ParametersJSONSchema json.RawMessage
		}
	}
	ToolConfig struct {
		FunctionCallingConfig struct{ Mode json.RawMessage }
	}
	GenerationConfig struct {
		ThinkingConfig struct{ ThinkingLevel string }
	}
	Store *bool
}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             *string
		Thought          bool
		ThoughtSignature string
		InlineData       *struct {
			MIMEType string
			Data     []byte
		}
		FunctionCall *struct {
			ID, Name string
			Args     map[string]json.RawMessage
		}
		FunctionResponse *struct {
			ID, Name string
			Response struct{ Output string }
		}
	}
}

func (geminiWire) key(r *http.Request) string { return r.Header.Get("X-Goog-Api-Key") }

func (geminiWire) read(r *http.Request, body []byte) (Request, error) {
	name, found := strings.CutPrefix(r.URL.Path, "/v1beta/models/")
	model, method, _ := strings.Cut(name, ":")
	request := Request{Model: model, probe: r.Method == http.MethodGet}
	switch {
	case r.URL.Query().Has("key"):
		return request, errors.New("the key is in the URL, where errors and logs would show it")
	case found && request.probe:
		return request, nil
	case !found || method != "streamGenerateContent":
		return request, fmt.Errorf("unknown path %s", r.URL.Path)
	}
	wire, err := decodeStrictly[geminiRequest](body)
	if err != nil {
		return request, fmt.Errorf("Invalid JSON payload received: %w", err)
	}
	if wire.Store == nil || *wire.Store {
		return request, errors.New(`without "store":false the service keeps the request`)
	}
	for _, part := range wire.SystemInstruction.Parts {
		request.System += *cmp.Or(part.Text, new(""))
	}
	for _, tool := range wire.Tools {
		for _, function := range tool.FunctionDeclarations {
			if !geminiName().MatchString(function.Name) || slices.Contains(request.Tools, function.Name) {
				return request, fmt.Errorf("Invalid or duplicate function name: %s", function.Name)
			}
			request.Tools = append(request.Tools, function.Name)
		}
	}
	request.TextOnly = slices.Contains([]string{"3", `"NONE"`}, string(wire.ToolConfig.FunctionCallingConfig.Mode))
	for _, content := range wire.Contents {
		if err := content.addTo(&request); err != nil {
			return request, err
		}
	}
	if n := len(request.Messages); n == 0 || request.Messages[n-1].Role == Assistant {
		return request, errors.New("Requests ending with a model turn are not supported.")
	}
	return request, nil
}

func (c geminiContent) addTo(request *Request) error {
	var before Message
	if n := len(request.Messages); n > 0 {
		before = request.Messages[n-1]
	}
	message := Message{Role: map[string]Role{"user": User, "model": Assistant}[c.Role]}
	if message.Role == "" || len(c.Parts) == 0 {
		return errors.New("contents.parts must not be empty, and the role must be user or model")
	}
	for _, part := range c.Parts {
		switch call, response := part.FunctionCall, part.FunctionResponse; {
		case call != nil:
			if message.Role != Assistant || before.Role != User && before.Role != Tools {
				return errors.New("Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
			}
			if len(message.Calls) == 0 && part.ThoughtSignature != signature(call.ID) && part.ThoughtSignature != "skip_thought_signature_validator" {
				return fmt.Errorf("Function call is missing a thought_signature in functionCall parts. Additional data, function call `default_api:%s`", call.Name)
			}
			args, _ := json.Marshal(call.Args) // they were just decoded
			message.Calls = append(message.Calls, ToolCall{call.ID, call.Name, string(args)})
		case response != nil:
			i := len(message.Results)
			if i >= len(before.Calls) || response.ID == "" || before.Calls[i].ID != response.ID || before.Calls[i].Name != response.Name {
				return fmt.Errorf("function response %q (%s) does not match the call in its position", response.ID, response.Name)
			}
			message.Role, message.Results = Tools, append(message.Results, response.Response.Output)
		case part.InlineData != nil:
			message.Media = append(message.Media, part.InlineData.MIMEType)
		case (part.Text == nil || *part.Text == "") && part.ThoughtSignature == "":
			return errors.New("Unable to submit request because it must have a text parameter")
		case part.Text != nil && !part.Thought:
			message.Text += *part.Text
		}
	}
	if len(message.Results) != len(before.Calls) {
		return errors.New("Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.")
	}
	request.Messages = append(request.Messages, message)
	return nil
}

// answer uses every shape of chunk that trips the bare library: one without
// candidates, a thought, text in pieces, a lone signature and an empty part.
func (geminiWire) answer(w http.ResponseWriter, request Request, step Step, serial int) {
	if request.probe {
		fmt.Fprintf(w, `{"name":%s}`, quote("models/"+request.Model))
		return
	}
	chunks := []string{`{"usageMetadata":{"promptTokenCount":1}}`, geminiChunk(`{"text":"(private thoughts)","thought":true}`, "")}
	if text := []rune(step.text); len(text) > 0 {
		for piece := range slices.Chunk(text, len(text)/2+1) {
			chunks = append(chunks, geminiChunk(`{"text":`+quote(string(piece))+`}`, ""))
		}
	}
	var parts []string
	for i, call := range step.calls {
		id, signed := fmt.Sprintf("g%d-%d", serial, i), ""
		if i == 0 {
			signed = `,"thoughtSignature":` + quote(signature(id))
		}
		parts = append(parts, fmt.Sprintf(`{"functionCall":{"id":%q,"name":%s,"args":%s}%s}`, id, quote(call.Name), cmp.Or(call.Args, "{}"), signed))
	}
	if len(parts) == 0 {
		parts = []string{`{"thoughtSignature":` + quote(signature("text")) + `}`}
	}
	finish := "1"
	if step.truncated {
		finish = "2"
	}
	chunks = append(chunks, geminiChunk(strings.Join(parts, ","), ""), geminiChunk(`{"text":""}`, finish))
	fmt.Fprint(w, "["+strings.Join(chunks, ",\r\n")+"]")
}

func geminiChunk(parts, finish string) string {
	content := `"content":{"role":"model","parts":[` + parts + `]}`
	if finish == "" {
		return `{"candidates":[{` + content + `}]}`
	}
	return fmt.Sprintf(`{"candidates":[{%s,"finishReason":%s}],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"thoughtsTokenCount":5}}`,
		content, finish, InputTokens, OutputTokens-5)
}

func (geminiWire) fail(w http.ResponseWriter, step Step) {
	send := func(code int, status, message, details string) {
		w.WriteHeader(code)
		fmt.Fprintf(w, `[{"error":{"code":%d,"message":%s,"status":%q,"details":[%s]}}]`, code, quote(message), status, details)
	}
	quota := func(period string, seconds float64) {
		send(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details.", fmt.Sprintf(
			`{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequests%sPerProjectPerModel-FreeTier"}]},`+
				`{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"%gs"}`, period, seconds))
	}
	switch step.failure {
	case BadKey:
		send(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", `{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"API_KEY_INVALID"}`)
	case QuotaSpent:
		quota("PerDay", 37)
	case rateLimited:
		quota("PerMinute", step.delay.Seconds())
	case RetiredModel:
		send(404, "NOT_FOUND", "This model is not found for API version v1beta.", "")
	case Overloaded:
		send(503, "UNAVAILABLE", "The model is overloaded. Please try again later.", "")
	case TooLong:
		send(400, "INVALID_ARGUMENT", "The input token count exceeds the maximum number of tokens allowed.", "")
	case Filtered:
		fmt.Fprint(w, `[{"candidates":[{"finishReason":3}]}]`)
	case Empty:
		fmt.Fprint(w, `[{"candidates":[{"finishReason":1}]}]`)
	case BrokenOff:
		fmt.Fprint(w, "["+geminiChunk(`{"text":"Half an ans"}`, "")+`,{"error":{"code":500,"message":"Internal error.","status":"INTERNAL"}}]`)
	default:
		send(400, "INVALID_ARGUMENT", step.text, "")
	}
}
