package executor

import (
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/redact"
)

func newFetch(secretOrigin string) *Fetch {
	return &Fetch{
		UserAgent: "Pipe/test", HoldsSecret: redact.New("correct-horse-battery").HoldsSecret,
		Credentials: func(_ context.Context, _, origin string) (http.Header, []string) {
			if origin != secretOrigin {
				return nil, nil
			}
			return http.Header{"X-Key": {"k3y-of-the-plugin"}}, []string{"k3y-of-the-plugin"}
		},
	}
}

func fetchRequest(fetch action.Fetch, origins []string, allowed ...string) gate.Request {
	return gate.Request{
		Action:     action.Action{Fetch: &fetch},
		Plugin:     action.Plugin{Name: "test", Hosts: []string{"api.example.com"}, Origins: origins},
		URLAllowed: func(url string) bool { return slices.Contains(allowed, url) },
	}
}

// These addresses are only judged; nothing is sent.
func TestFetchVerdicts(t *testing.T) {
	const found = "https://example.org/page"
	header := func(name, value string) http.Header { return http.Header{name: {value}} }
	for want, fetches := range map[classify.Verdict][]action.Fetch{
		classify.Safe: {
			{URL: found}, {URL: found + "#part"}, {URL: "https://example.net/"},
			{URL: found, Header: header("Accept", "text/html")},
			{URL: "https://API.example.com:443/x?q=1"},
			{URL: "https://api.example.com/q", Method: "POST", Body: []byte(`{"name":"passwd","version":"1:4.13","page_token":"Q2hZNlpIVnRiWGs9"}`)},
			{URL: "http://10.1.2.3:8080/search"},
		},
		classify.Confirm: {
			{URL: found + "?d=data"}, {URL: found, Method: "POST"}, {URL: found, Body: []byte("data")},
			{URL: found, Header: header("X-Data", "data")},
			{URL: "https://api.example.com.evil.example/"}, {URL: "https://sub.api.example.com/"},
			{URL: "https://api.example.com@evil.example/"}, {URL: "https://api.example.com:8443/"}, {URL: "http://api.example.com/"},
			{URL: "https://api.example.com/x", Method: "DELETE"},
		},
		classify.Forbidden: {
			{URL: "https://api.example.com/?q=correct-horse-battery"}, {URL: "https://api.example.com/?q=correct%2Dhorse%252Dbattery"},
			{URL: "https://api.example.com/", Header: header("X-Note", "correct-horse-battery")},
			{URL: "https://api.example.com/", Method: "POST", Body: []byte("q=DB_PASSWORD%3Dhunter2")},
			{URL: "http://10.1.2.3:8081/"}, {URL: "http://localhost./"}, {URL: "http://[::ffff:10.1.2.3]/"},
		},
	} {
		for _, fetch := range fetches {
			got, err := newFetch("").Assess(t.Context(), fetchRequest(fetch, []string{"http://10.1.2.3:8080"}, found, "https://example.net"))
			if err != nil || got.Verdict != want || strings.Contains(got.Summary, "horse") || strings.Contains(got.Summary, "hunter2") {
				t.Errorf("%+v: %v (%s), %v; want %v", fetch, got.Verdict, got.Summary, err, want)
			}
		}
	}
	for _, fetch := range []action.Fetch{
		{URL: "file:///etc/hostname"}, {URL: "example.org"}, {URL: found, Method: "CONNECT"},
		{URL: found, Method: "POST", Body: make([]byte, maxFetchShown+1)},
	} {
		if _, err := newFetch("").Assess(t.Context(), fetchRequest(fetch, nil)); err == nil {
			t.Errorf("%s %s was accepted", fetch.Method, fetch.URL)
		}
	}
}

func TestFetchOnTheWire(t *testing.T) {
	var reached atomic.Int32
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer private.Close()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, private.URL, http.StatusFound)
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusFound)
		case "/bomb":
			w.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(w)
			_, _ = packer.Write(make([]byte, maxFetchResponse+1))
			_ = packer.Close()
		case "/stall":
			<-r.Context().Done()
		default:
			w.Header().Set("X-Echo", r.Header.Get("X-Key"))
			fmt.Fprint(w, r.UserAgent(), " ", r.Header.Get("X-Key"))
		}
	}))
	defer service.Close()
	fetch := newFetch(service.URL)
	run := func(url string, verdict classify.Verdict) (action.Result, error) {
		request := fetchRequest(action.Fetch{URL: url, Header: http.Header{"accept-encoding": {"gzip"}}}, []string{service.URL})
		return fetch.Run(t.Context(), gate.Job{Request: request, Assessment: gate.Assessment{Result: classify.Result{Verdict: verdict}}})
	}

	result, err := run(service.URL+"/moved", classify.Safe)
	if err != nil {
		t.Fatal(err)
	}
	if r := result.Response; string(r.Body) != "Pipe/test [REDACTED: secret]" || r.Header.Get("X-Echo") != "[REDACTED: secret]" || r.URL != service.URL+"/echo" {
		t.Errorf("%s %s %v", r.URL, r.Body, r.Header)
	}

	fails := func(url string, verdict classify.Verdict, want string) {
		t.Helper()
		if _, err := run(url, verdict); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
	// An approval opens no private address, directly or by a redirect.
	fails(private.URL, classify.Confirm, "not a public address")
	fails(service.URL+"/away", classify.Confirm, "not a public address")
	fails(service.URL+"/away", classify.Safe, "was not granted")
	fails(service.URL+"/bomb", classify.Safe, "over 16 MiB")
	fetch.Timeout = 20 * time.Millisecond
	fails(service.URL+"/stall", classify.Safe, "no complete answer within 20ms")
	if reached.Load() > 0 {
		t.Error("the private listener was reached")
	}
}
