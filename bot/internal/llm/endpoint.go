package llm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 5 * time.Minute
	maxAnswerBytes = 8 << 20
	maxDetailRunes = 200
)

// Endpoint is one model at one provider's address.
type Endpoint struct {
	Provider, Model, BaseURL, Key string
}

// Source marks the Raw messages that this endpoint wrote and can be given back.
func (e Endpoint) Source() string { return e.Provider + "/" + e.Model }

// Fail returns an error whose detail is one short line, without the key.
func (e Endpoint) Fail(kind Kind, detail string) *Error {
	if e.Key != "" {
		detail = strings.ReplaceAll(detail, e.Key, "[key]")
	}
	line := []rune(strings.TrimRight(strings.Join(strings.Fields(detail), " "), "."))
	if len(line) > maxDetailRunes {
		line = append(line[:maxDetailRunes], '…')
	}
	return &Error{Kind: kind, Provider: e.Provider, Model: e.Model, Detail: string(line)}
}

// Send makes one request to a path beneath the base URL, a POST if there is a
// body, and returns the body of a successful answer. It follows no redirect,
// which would carry the key and the conversation to another address.
func (e Endpoint) Send(ctx context.Context, path string, header http.Header, body []byte) ([]byte, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(e.BaseURL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, e.transportFailure(ctx, err)
	}
	request.Header = header
	client := http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, e.transportFailure(ctx, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, e.Diagnose(response.StatusCode, response.Header, answer)
	case err != nil:
		return nil, e.transportFailure(ctx, err)
	case len(answer) > maxAnswerBytes:
		return nil, e.Fail(Garbled, "it was over 8 MiB")
	}
	return answer, nil
}

func (e Endpoint) transportFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return e.Fail(TimedOut, "")
	}
	// The address may hold a proxy's credentials.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return e.Fail(Unreachable, err.Error())
}
