// Package slacktest is a fake Slack: the Web API and Socket Mode. It refuses
// what Slack refuses, and fails the test when the bot sends something
// malformed, leaves unfurling on, or could ping someone or disguise a link.
//
//	slack := slacktest.New(t)     // configure slack.URL, slacktest.BotToken and AppToken
//	ann := slack.User("U0ANN", "ann")
//	ann.Slash("run rm -r old")
//	ann.Press(ann.WaitButton("Approve"), "Approve")
package slacktest

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// The fake's one app.
const (
	BotToken = "xoxb-fake-token-for-the-tests"
	AppToken = "xapp-fake-token-for-the-tests"
	BotID    = "U0PIPE"
)

// Server is the fake.
type Server struct {
	// URL is the value for slack.api_url.
	URL string
	chattest.Faults

	t          testing.TB
	origin     string
	transcript chattest.Transcript
	changed    chattest.Signal

	mu          sync.Mutex
	lastTS      int64
	lastID      int
	connections []*connection
	unacked     []Envelope
	answers     map[string]string
	names       map[string]string
	files       map[string]chattest.File
	outside     map[string]bool
	revoked     map[string]bool
	calls       []chattest.Call
}

// New starts a fake on the loopback interface. It stops with the test.
func New(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return Serve(t, listener)
}

// Serve is New on the given listener.
func Serve(t testing.TB, listener net.Listener) *Server {
	origin := "http://" + listener.Addr().String()
	s := &Server{
		URL: origin + "/api/", t: t, origin: origin,
		answers: map[string]string{}, names: map[string]string{}, files: map[string]chattest.File{},
		outside: map[string]bool{}, revoked: map[string]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/{method}", s.serveAPI)
	mux.HandleFunc("GET /socket", s.serveSocket)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	mux.HandleFunc("GET /files/{id}", s.serveFile)
	chattest.Serve(t, listener, mux)
	return s
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		w.WriteHeader(http.StatusBadRequest) // as when the bot is killed
		return
	}
	method := r.PathValue("method")
	s.Inject(method, w, func(w http.ResponseWriter) {
		var body string
		s.change(func() { body = s.call(method, r) })
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	}, throttle)
}

func throttle(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusTooManyRequests)
}

func refuse(code string) string { return fmt.Sprintf(`{"ok":false,"error":%q}`, code) }

// malformed is a refusal that only a fault in the bot can earn.
func (s *Server) malformed(code string, detail error) string {
	s.t.Errorf("Slack refuses a request: %s: %v", code, detail)
	return refuse(code)
}

// change runs edit under the lock and wakes whoever waits.
func (s *Server) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.changed.Fire()
}

// await fails the test unless the condition, checked under the lock, comes true.
func (s *Server) await(what string, condition func() bool) {
	s.t.Helper()
	if !s.changed.Await(func() bool { s.mu.Lock(); defer s.mu.Unlock(); return condition() }) {
		s.t.Fatalf("waited in vain until %s", what)
	}
}

// newTS and newID need the lock.
func (s *Server) newTS() string {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}

func (s *Server) newID(prefix string) string {
	s.lastID++
	return fmt.Sprint(prefix, s.lastID)
}

// SetRevoked makes a token invalid, or valid again.
func (s *Server) SetRevoked(token string, revoked bool) {
	s.change(func() { s.revoked[token] = revoked })
}

// Leave takes the bot out of a channel.
func (s *Server) Leave(channel string) { s.change(func() { s.outside[channel] = true }) }

// Calls returns the calls of the methods whose names have one of the prefixes.
func (s *Server) Calls(prefixes ...string) []chattest.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return chattest.Select(s.calls, prefixes)
}

// directChannel returns the channel for a member's id, and any other as it is.
func directChannel(id string) string {
	if strings.HasPrefix(id, "U") {
		return "D" + id[1:]
	}
	return id
}
