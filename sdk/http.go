package sdk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// HTTPClient returns a client whose Transport turns each request into a Fetch.
// Bodies are buffered, and a request that is not Done fails with an
// *OutcomeError. It needs KindFetch.
func (c *Call) HTTPClient() *http.Client {
	return &http.Client{Transport: transport{c}}
}

type transport struct{ call *Call }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	fetch := Fetch{Method: request.Method, URL: request.URL.String(), Header: request.Header}
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if fetch.Body, err = io.ReadAll(request.Body); err != nil {
			return nil, fmt.Errorf("read the request's body: %w", err)
		}
	}
	result, err := t.call.Step(request.Context(), Action{Fetch: &fetch})
	if err != nil {
		return nil, err
	}
	answer := result.Response
	if answer == nil {
		return nil, errors.New("the core sent no response")
	}
	if final, err := url.Parse(answer.URL); err == nil && answer.URL != "" {
		request = request.WithContext(request.Context())
		request.URL = final
	}
	if answer.Header == nil {
		answer.Header = http.Header{}
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", answer.Status, http.StatusText(answer.Status)), StatusCode: answer.Status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: answer.Header, Request: request,
		Body: io.NopCloser(bytes.NewReader(answer.Body)), ContentLength: int64(len(answer.Body)),
	}, nil
}
