// Package llmtest is a fake model provider for tests. It speaks Gemini's or
// OpenAI's wire protocol, rejects what the real service rejects, and follows
// the same script in both:
//
//	model := llmtest.New(t, llmtest.Gemini)
//	model.On("how full is the disk", llmtest.Exec("df -h"), llmtest.Echo())
//	// ... point Pipe at model.Config(), and ask ...
//	if model.Saw("hunter2") { ... }
//
// A request that is rejected, or that no script covers, fails the test.
package llmtest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Protocol is a wire protocol, named as the provider that speaks it.
type Protocol string

// The protocols.
const (
	Gemini Protocol = "gemini"
	OpenAI Protocol = "openai"
)

// Key is the only API key that the fake accepts, and Model the usual name to
// ask for. Any other name is served too, unless it contains "retired".
const (
	Key   = "fake-model-key-7f3a9c"
	Model = "fake-model"
)

// Each answer reports this usage.
const (
	InputTokens  = 100
	OutputTokens = 20
)

// Server is a running fake. It is safe for concurrent use.
type Server struct {
	Protocol Protocol
	// URL is the base URL to configure.
	URL string

	t       testing.TB
	closing chan struct{}

	mu       sync.Mutex
	queue    []Step
	rules    []rule
	fallback func(Request) Step
	requests []Request
	// arrived is closed and replaced with each request.
	arrived chan struct{}
}

type rule struct {
	phrase string
	steps  []Step
}

// wire is one protocol's half of the fake.
type wire interface {
	key(*http.Request) string
	// read parses a request, or says why the real service would answer 400.
	read(r *http.Request, body []byte) (Request, error)
	// answer writes a step; serial makes its ids unique.
	answer(w http.ResponseWriter, request Request, step Step, serial int)
	fail(w http.ResponseWriter, step Step)
}

// Each runs a parallel subtest against a new fake of each protocol.
func Each(t *testing.T, test func(t *testing.T, model *Server)) {
	t.Helper()
	for _, protocol := range []Protocol{Gemini, OpenAI} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, protocol))
		})
	}
}

// New starts a fake on a loopback port. It stops when the test ends.
func New(t testing.TB, protocol Protocol) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return Serve(t, protocol, listener)
}

// Serve is New on the test's own listener, which it closes.
func Serve(t testing.TB, protocol Protocol, listener net.Listener) *Server {
	s := &Server{Protocol: protocol, t: t, closing: make(chan struct{}), arrived: make(chan struct{})}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(s.serve)}}
	server.Start()
	s.URL = server.URL
	if protocol == OpenAI {
		s.URL += "/v1"
	}
	t.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Config returns the [model] table that points Pipe at the fake.
func (s *Server) Config() string {
	return fmt.Sprintf("[model]\nprovider = %q\nname = %q\napi_key = %q\nbase_url = %q\n", s.Protocol, Model, Key, s.URL)
}

// Script queues steps that answer the next requests, one each, whatever they
// say. The queue comes before On and Handle.
func (s *Server) Script(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, steps...)
}

// On scripts every turn whose message contains phrase: its first request gets
// the first step, the request with those results the second, and so on. It
// keeps no state, so any number of conversations can follow it at once, and a
// failing step fails each retry too. The newest matching rule wins.
func (s *Server) On(phrase string, steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = append(s.rules, rule{phrase, steps})
}

// Handle answers the requests that nothing else covers. It may block.
func (s *Server) Handle(decide func(Request) Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fallback = decide
}

// Requests returns the requests accepted so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request, and fails the test if there is none.
func (s *Server) Last() Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model has had no request")
	}
	return requests[len(requests)-1]
}

// Saw reports whether any request held the text, plain or JSON-encoded.
func (s *Server) Saw(text string) bool {
	return slices.ContainsFunc(s.Requests(), func(r Request) bool { return r.Contains(text) })
}

// Await returns the nth request, counting from 1, once it has arrived.
func (s *Server) Await(n int) Request {
	s.t.Helper()
	deadline := time.After(time.Minute)
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if len(requests) >= n {
			return requests[n-1]
		}
		select {
		case <-arrived:
		case <-deadline:
			s.t.Fatalf("the model has had %d requests, want %d", len(requests), n)
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var protocol wire = geminiWire{}
	if s.Protocol == OpenAI {
		protocol = openaiWire{}
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	w.Header().Set("Content-Type", "application/json")
	if protocol.key(r) != Key {
		protocol.fail(w, Fail(BadKey))
		return
	}
	request, err := protocol.read(r, body)
	switch {
	case err != nil:
		s.t.Errorf("%s would reject the request: %v\n%.4000s", s.Protocol, err, body)
		protocol.fail(w, Reject(err.Error()))
		return
	case strings.Contains(request.Model, "retired"):
		protocol.fail(w, Fail(RetiredModel))
		return
	case request.probe:
		protocol.answer(w, request, Say("OK"), 0)
		return
	}
	request.Raw = body
	step, serial := s.record(request)
	for step.decide != nil {
		step = step.decide(request)
	}
	if step.hang {
		select {
		case <-step.release:
		case <-r.Context().Done():
			return
		case <-s.closing:
			panic(http.ErrAbortHandler)
		}
	}
	switch step.failure {
	case "":
		protocol.answer(w, request, step, serial)
	case Dropped:
		panic(http.ErrAbortHandler)
	default:
		protocol.fail(w, step)
	}
}

func (s *Server) record(request Request) (Step, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	close(s.arrived)
	s.arrived = make(chan struct{})
	return s.next(request), len(s.requests)
}

func (s *Server) next(request Request) Step {
	if len(s.queue) > 0 {
		step := s.queue[0]
		s.queue = s.queue[1:]
		return step
	}
	for _, rule := range slices.Backward(s.rules) {
		if strings.Contains(request.Text(), rule.phrase) && request.Step() < len(rule.steps) {
			return rule.steps[request.Step()]
		}
	}
	if s.fallback != nil {
		return Do(s.fallback)
	}
	s.t.Errorf("no script covers step %d of %q; the last results were %q", request.Step()+1, request.Text(), request.Results())
	return Reject("the fake has no script for this request")
}

// decodeStrictly refuses unknown fields, as the services do.
func decodeStrictly[T any](body []byte) (T, error) {
	var value T
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&value)
	return value, err
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// signature is what the fake demands back with a call that it issued.
func signature(id string) string { return base64.StdEncoding.EncodeToString([]byte("signed " + id)) }
