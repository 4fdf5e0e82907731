package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// complaint holds the fields of Google's and of OpenAI's error objects.
type complaint struct {
	Message string          `json:"message"`
	Code    json.RawMessage `json:"code"`
	Details []struct {
		RetryDelay string `json:"retryDelay"`
	} `json:"details"`
}

// Diagnose turns a provider's error body into an *Error. For an error that
// arrived inside a successful answer, the status is taken from the body.
func (e Endpoint) Diagnose(status int, header http.Header, body []byte) *Error {
	c := readComplaint(body)
	if status == http.StatusOK {
		code, _ := strconv.Atoi(string(c.Code))
		status = cmp.Or(code, http.StatusBadGateway)
	}
	failure := e.Fail(kindOfAnswer(status, strings.ToLower(string(body))), cmp.Or(c.Message, "HTTP "+strconv.Itoa(status)))
	failure.After = retryAfter(header)
	for _, detail := range c.Details {
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			failure.After = max(failure.After, delay)
		}
	}
	return failure
}

// readComplaint accepts an error object that is bare, under "error", or in a
// stream's array, and an "error" that is only a string.
func readComplaint(body []byte) complaint {
	var stream []json.RawMessage
	if json.Unmarshal(body, &stream) == nil && len(stream) > 0 {
		body = stream[len(stream)-1]
	}
	var wrapper struct{ Error json.RawMessage }
	if json.Unmarshal(body, &wrapper) == nil && len(wrapper.Error) > 0 {
		body = wrapper.Error
	}
	// A field of another shape is left empty, and the status speaks for it.
	var c complaint
	if bytes.HasPrefix(body, []byte(`"`)) {
		_ = json.Unmarshal(body, &c.Message)
	} else {
		_ = json.Unmarshal(body, &c)
	}
	return c
}

// kindOfAnswer has to read wording, since providers share no error codes.
func kindOfAnswer(status int, body string) Kind {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(body, phrase) })
	}
	switch {
	case status >= 500 || status == http.StatusRequestTimeout:
		return Unavailable
	case status >= 300 && status < 400:
		return Unreachable
	case status == http.StatusPaymentRequired || says("insufficient_quota", "credit balance", "insufficient balance"):
		return Quota
	case status == http.StatusTooManyRequests && says("perday", "per day", "per-day"):
		return Quota
	case status == http.StatusTooManyRequests:
		return RateLimited
	case status == http.StatusUnauthorized || status == http.StatusForbidden || says("api_key_invalid", "api key not valid", "incorrect api key"):
		return BadKey
	case says("tools with reasoning_effort are not supported"):
		return NoThinking
	case says("support tool", "enable-auto-tool-choice"):
		return NoTools
	case status == http.StatusNotFound || says("model_not_found", "model_decommissioned", "not a valid model", "invalid model", "model not exist"):
		return UnknownModel
	case status == http.StatusRequestEntityTooLarge || says("context_length", "context length", "context window", "prompt is too long", "exceeds the maximum number of tokens"):
		return TooLong
	case says("bound to a different conversation", "thought signature", "thought_signature"):
		return StaleReplay
	case says("tool_use_failed"):
		return Garbled
	default:
		return Rejected
	}
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if delay, err := time.ParseDuration(value + "s"); err == nil {
		return max(delay, 0)
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
