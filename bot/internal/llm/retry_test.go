package llm

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetry(t *testing.T) {
	for name, test := range map[string]struct {
		failure       Error
		attempts      int
		least, most   time.Duration
		announcements int
	}{
		"the server's delay":    {Error{Kind: RateLimited, After: 37 * time.Second}, 4, 111 * time.Second, 111 * time.Second, 3},
		"too long to wait":      {Error{Kind: RateLimited, After: time.Hour}, 1, 0, 0, 0},
		"backing off":           {Error{Kind: Unavailable}, 4, 3500 * time.Millisecond, 4250 * time.Millisecond, 0},
		"a spent quota":         {Error{Kind: Quota, After: time.Second}, 1, 0, 0, 0},
		"a bad key":             {Error{Kind: BadKey}, 1, 0, 0, 0},
		"a replay, sent afresh": {Error{Kind: StaleReplay}, 2, 0, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, attempts, announcements := time.Now(), 0, 0
				request := Request{Messages: []Message{{Source: "p/m", Raw: []byte("{}")}}, Waiting: func(string) { announcements++ }}
				_, err := Retry(t.Context(), request, func(context.Context, Request) (Response, error) {
					attempts++
					return Response{}, &test.failure
				})
				took := time.Since(start)
				if KindOf(err) != test.failure.Kind || attempts != test.attempts || took < test.least || took > test.most || announcements != test.announcements {
					t.Errorf("%d attempts and %d announcements in %s: %v", attempts, announcements, took, err)
				}
				if request.Messages[0].Raw == nil {
					t.Error("the caller's history was changed")
				}
			})
		})
	}
}

func TestAPauseEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := Retry(ctx, Request{}, func(context.Context, Request) (Response, error) {
			return Response{}, &Error{Kind: RateLimited, After: time.Minute}
		})
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("after %s: %v", time.Since(start), err)
		}
	})
}

func TestDiagnose(t *testing.T) {
	endpoint := Endpoint{Provider: "p", Model: "m", Key: "sk-secret"}
	for _, test := range []struct {
		status int
		body   string
		kind   Kind
		detail string
		after  time.Duration
	}{
		{429, `[{"error":{"message":"Slow down.","details":[{"retryDelay":"37s"}]}}]`, RateLimited, "Slow down", 37 * time.Second},
		{401, `{"error":{"message":"Bad key\nsk-secret"}}`, BadKey, "Bad key [key]", 0},
		{402, `{"error":{"message":"Insufficient Balance"}}`, Quota, "Insufficient Balance", 0},
		{404, `{"error":{"message":"No endpoints found that support tool use","code":404}}`, NoTools, "No endpoints found that support tool use", 0},
		{400, `{"error":"gemma does not support tools"}`, NoTools, "gemma does not support tools", 0},
		{400, `{"message":"needs --enable-auto-tool-choice"}`, NoTools, "needs --enable-auto-tool-choice", 0},
		{400, `{"error":{"message":"bound to a different conversation"}}`, StaleReplay, "bound to a different conversation", 0},
		{200, `{"code":429,"message":"Busy"}`, RateLimited, "Busy", 0},
		{502, `<html>Bad Gateway</html>`, Unavailable, "HTTP 502", 0},
		{400, ``, Rejected, "HTTP 400", 0},
	} {
		if got := endpoint.Diagnose(test.status, nil, []byte(test.body)); got.Kind != test.kind || got.Detail != test.detail || got.After != test.after {
			t.Errorf("%d %s: %+v", test.status, test.body, *got)
		}
	}
	for _, value := range []string{"120", time.Now().Add(3 * time.Minute).UTC().Format(http.TimeFormat)} {
		if got := endpoint.Diagnose(429, http.Header{"Retry-After": {value}}, nil).After; got < 2*time.Minute || got > 3*time.Minute {
			t.Errorf("Retry-After: %s gave %s", value, got)
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	_, err := Endpoint{BaseURL: server.URL}.Send(t.Context(), "/", http.Header{}, []byte("{}"))
	if err == nil || !strings.Contains(err.Error(), "model.base_url") {
		t.Errorf("err = %v", err)
	}
}
