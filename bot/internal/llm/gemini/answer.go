package gemini

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/google/generative-ai-go/genai"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

// chunk is one element of the JSON array that the service streams.
type chunk struct {
	Error      *json.RawMessage
	Candidates []struct {
		Content      struct{ Parts []json.RawMessage }
		FinishReason json.RawMessage
	}
	PromptFeedback struct{ BlockReason json.RawMessage }
	UsageMetadata  *struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64 }
}

// answer is a whole stream, merged.
type answer struct {
	// raw holds the parts to replay, and text those that are for the person.
	raw    []json.RawMessage
	text   []part
	calls  []llm.Call
	finish string
	usage  llm.Usage
}

// read merges the stream into x.answer. The library would take a stream that
// broke off or ended in an error for a complete answer.
func (x *exchange) read(stream []byte) error {
	var chunks []chunk
	if err := json.Unmarshal(stream, &chunks); err != nil {
		return x.endpoint.Fail(llm.Garbled, "the stream broke off or is not Gemini's")
	}
	a := &x.answer
	for _, c := range chunks {
		if u := c.UsageMetadata; u != nil {
			a.usage = llm.Usage{Input: u.PromptTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount}
		}
		if c.Error != nil {
			return x.endpoint.Diagnose(http.StatusOK, nil, *c.Error)
		}
		if enum(c.PromptFeedback.BlockReason) != "" {
			return x.endpoint.Fail(llm.Blocked, "its filter stopped the request")
		}
		if len(c.Candidates) == 0 {
			continue
		}
		a.finish = cmp.Or(enum(c.Candidates[0].FinishReason), a.finish)
		for _, raw := range c.Candidates[0].Content.Parts {
			if err := a.add(raw); err != nil {
				return x.endpoint.Fail(llm.Garbled, err.Error())
			}
		}
	}
	return x.judge()
}

func (a *answer) add(raw json.RawMessage) error {
	var p part
	if err := json.Unmarshal(raw, &p); err != nil {
		return err
	}
	switch {
	case p.Call != nil:
		a.calls = append(a.calls, llm.Call{ID: p.Call.ID, Name: p.Call.Name, Args: string(p.Call.Args)})
	case p.Text != "" && !p.Thought:
		a.text = append(a.text, part{Text: p.Text})
	case p.Text == "" && p.Signature == "":
		return nil // the service sends empty parts but does not take them back
	}
	a.raw = append(a.raw, raw)
	return nil
}

// judge accepts only an answer that the model finished, or that reached the output limit.
func (x *exchange) judge() error {
	switch reason := x.answer.finish; reason {
	case "1", "STOP", "2", "MAX_TOKENS":
		return nil
	case "3", "SAFETY", "4", "RECITATION", "6", "LANGUAGE", "7", "BLOCKLIST", "8", "PROHIBITED_CONTENT", "9", "SPII":
		return x.endpoint.Fail(llm.Blocked, "its filter stopped the answer")
	case "10", "MALFORMED_FUNCTION_CALL", "12", "UNEXPECTED_TOOL_CALL":
		return x.endpoint.Fail(llm.Garbled, "the model wrote a faulty tool call")
	case "":
		return x.endpoint.Fail(llm.Garbled, "the stream ended early")
	default:
		return x.endpoint.Fail(llm.Garbled, "finish reason "+reason)
	}
}

// enum returns an enum's number or name, and "" for an unset one.
func enum(raw json.RawMessage) string {
	value := strings.Trim(string(raw), `"`)
	if value == "0" || value == "null" || strings.HasSuffix(value, "_UNSPECIFIED") {
		return ""
	}
	return value
}

// forLibrary returns a stream of one chunk. Thoughts are withheld, since the
// library takes them for the answer, and so are calls, whose ids it drops and
// whose numbers it rounds.
func (a *answer) forLibrary() ([]byte, error) {
	parts, err := json.Marshal(a.text)
	return []byte(`[{"candidates":[{"content":{"role":"model","parts":` + string(parts) + `}}]}]`), err
}

func (x *exchange) response(decoded *genai.GenerateContentResponse) (llm.Response, error) {
	var text strings.Builder
	for _, p := range decoded.Candidates[0].Content.Parts {
		if piece, ok := p.(genai.Text); ok {
			text.WriteString(string(piece))
		}
	}
	a := x.answer
	message := llm.Message{Role: llm.Assistant, Text: strings.TrimSpace(text.String()), Calls: a.calls, Source: x.endpoint.Source()}
	if message.Text == "" && len(message.Calls) == 0 {
		return llm.Response{Usage: a.usage}, x.endpoint.Fail(llm.Garbled, "it was empty")
	}
	var err error
	message.Raw, err = json.Marshal(a.raw)
	return llm.Response{Message: message, Usage: a.usage, Truncated: a.finish == "2" || a.finish == "MAX_TOKENS"}, err
}
