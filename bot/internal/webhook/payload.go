package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/inbox"
)

// payload returns the JSON in a body, which GitHub may wrap in a form and
// Uptime Kuma in a multipart field.
func payload(header http.Header, body []byte) []byte {
	kind, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if kind == "multipart/form-data" {
		parts := multipart.NewReader(bytes.NewReader(body), params["boundary"])
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			if part.FormName() == "data" {
				body, _ = io.ReadAll(part) // A broken part fails as JSON.
				break
			}
		}
	} else if bytes.HasPrefix(body, []byte("payload=")) {
		form, _ := url.ParseQuery(string(body))
		body = []byte(form.Get("payload"))
	}
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
}

func decode[T any](body []byte) (value T, err error) {
	if !bytes.HasPrefix(body, []byte("{")) {
		return value, errors.New("the body must be a JSON object")
	}
	err = json.Unmarshal(body, &value)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return value, fmt.Errorf("the field %q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	return value, err
}

// text is a string that a sender may also write as a number or a boolean.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(quoted)
	}
	*t = text(data)
	return nil
}

func (t text) word() string { return strings.ToLower(strings.TrimSpace(string(t))) }

func level(severity text) inbox.Level {
	switch severity.word() {
	case "critical", "page", "error", "high", "disaster", "fatal":
		return inbox.Critical
	default:
		return inbox.Warning
	}
}

// join puts a separator between the parts that are not empty.
func join(separator string, parts ...text) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, string(part))
		}
	}
	return strings.Join(kept, separator)
}
