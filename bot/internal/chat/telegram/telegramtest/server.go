// Package telegramtest is a fake Telegram Bot API. It refuses what Telegram
// refuses, and fails the test when the bot sends something malformed or
// leaves link previews on.
//
//	telegram := telegramtest.New(t)     // configure telegram.URL and telegramtest.Token
//	ann := telegram.User(1001, "Ann")
//	ann.Send("/run rm -r old")
//	ann.Press(ann.WaitButton("Approve"), "Approve")
//	ann.Wait("rm -r old", "done")
package telegramtest

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// The fake's one bot.
const (
	Token   = "424242:fake-token-for-the-tests-0123456789"
	BotID   = 424242
	BotName = "pipe_test_bot"
)

// Server is the fake.
type Server struct {
	// URL is the value for telegram.api_url.
	URL string
	chattest.Faults

	t          testing.TB
	transcript chattest.Transcript
	changed    chattest.Signal

	mu                      sync.Mutex
	lastUpdate, lastMessage int64
	unconfirmed, again      []Update
	poll                    int
	presses                 map[string]*string
	files                   map[string][]byte
	menus                   map[int64][]string
	topics                  map[string]bool
	moved                   map[int64]int64
	blocked                 map[int64]bool
	calls                   []chattest.Call
	revoked, webhook        bool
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
	s := &Server{
		URL: "http://" + listener.Addr().String(), t: t, lastUpdate: 7000,
		presses: map[string]*string{}, files: map[string][]byte{}, menus: map[int64][]string{},
		topics: map[string]bool{}, moved: map[int64]int64{}, blocked: map[int64]bool{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{token}/{method}", s.serveAPI)
	mux.HandleFunc("GET /file/bot"+Token+"/documents/{id}", s.serveFile)
	chattest.Serve(t, listener, mux)
	return s
}

// refusal is an error in Telegram's words.
type refusal struct {
	Code        int              `json:"error_code"`
	Description string           `json:"description"`
	Parameters  map[string]int64 `json:"parameters,omitempty"`
	OK          bool             `json:"ok"`
}

func badRequest(description string) *refusal {
	return &refusal{Code: http.StatusBadRequest, Description: "Bad Request: " + description}
}

// malformed is a refusal that only a fault in the bot can earn.
func (s *Server) malformed(format string, args ...any) *refusal {
	s.t.Errorf("Telegram refuses a request: "+format, args...)
	return badRequest(fmt.Sprintf(format, args...))
}

func (r *refusal) write(w http.ResponseWriter) {
	w.WriteHeader(r.Code)
	_, _ = w.Write(chattest.JSON(r))
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 && r.ParseMultipartForm(64<<20) != nil {
		badRequest("the form is incomplete").write(w) // as when the bot is killed
		return
	}
	method := r.PathValue("method")
	s.Inject(method, w, func(w http.ResponseWriter) {
		result, refused := s.call(method, r)
		s.changed.Fire()
		if refused != nil {
			refused.write(w)
			return
		}
		fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
	}, (&refusal{
		Code: http.StatusTooManyRequests, Description: "Too Many Requests: retry after 1", Parameters: map[string]int64{"retry_after": 1},
	}).write)
}

func (s *Server) call(method string, r *http.Request) (json.RawMessage, *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.revoked || r.PathValue("token") != "bot"+Token {
		return nil, &refusal{Code: http.StatusUnauthorized, Description: "Unauthorized"}
	}
	if method == "getUpdates" {
		return s.getUpdates(r)
	}
	s.calls = append(s.calls, chattest.CallOf(method, r))
	switch method {
	case "getMe":
		return chattest.JSON(botAccount()), nil
	case "sendMessage", "editMessageText", "sendDocument", "sendPhoto":
		return s.post(method, r)
	case "answerCallbackQuery":
		return s.answerCallbackQuery(r)
	case "setMyCommands":
		return s.setMyCommands(r)
	case "getFile":
		return s.getFile(r.FormValue("file_id"))
	case "deleteWebhook":
		s.webhook = false
		return chattest.JSON(true), nil
	case "sendChatAction":
		return chattest.JSON(true), nil
	}
	s.t.Errorf("the fake Telegram has no method %s", method)
	return nil, &refusal{Code: http.StatusNotFound, Description: "Not Found"}
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	data := s.files[r.PathValue("id")]
	s.mu.Unlock()
	s.Inject("download", w, func(w http.ResponseWriter) { _, _ = w.Write(data) },
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) })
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

// SetRevoked makes the token invalid, or valid again.
func (s *Server) SetRevoked(revoked bool) { s.change(func() { s.revoked = revoked; s.poll++ }) }

// SetWebhook makes polling fail until the bot deletes the webhook.
func (s *Server) SetWebhook() { s.change(func() { s.webhook = true }) }

// Migrate turns a group into a supergroup with a new id.
func (s *Server) Migrate(from, to int64) { s.change(func() { s.moved[from] = to }) }

// WaitConfirmed waits until the bot has confirmed every update.
func (s *Server) WaitConfirmed() {
	s.t.Helper()
	s.await("the bot confirmed its updates", func() bool { return len(s.unconfirmed)+len(s.again) == 0 })
}

// Unconfirmed counts the updates that a new poll would still get.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unconfirmed)
}

// Calls returns the calls of the methods whose names have one of the prefixes.
func (s *Server) Calls(prefixes ...string) []chattest.Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return chattest.Select(s.calls, prefixes)
}
