package gate

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	maxAllowedURLs = 200
	maxURLLength   = 2048
)

// Scope is what a conversation keeps from one turn to the next. The zero
// value is ready, and safe for concurrent use.
type Scope struct {
	mu   sync.Mutex
	dir  string
	yolo bool
	urls []string
}

// Dir returns the working directory; "" is the machine's default.
func (s *Scope) Dir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir
}

// SetDir changes the working directory.
func (s *Scope) SetDir(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir = dir
}

// Yolo reports whether questions are turned off.
func (s *Scope) Yolo() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.yolo
}

// SetYolo turns questions off or on. It changes nothing for a viewer.
func (s *Scope) SetYolo(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.yolo = on
}

// AllowURL lets an address be fetched unasked; only the newest are kept.
func (s *Scope) AllowURL(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(url) <= maxURLLength && !slices.Contains(s.urls, url) {
		s.urls = append(s.urls[max(0, len(s.urls)-maxAllowedURLs+1):], url)
	}
}

// Reset forgets the directory and the addresses.
func (s *Scope) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir, s.urls = "", nil
}

func (s *Scope) urlAllowed(url string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.urls, url)
}

// Session implements action.Session for one actor's turn.
type Session struct {
	gate  *Gate
	actor action.Actor
	scope *Scope
	turn  *turn
}

// turn is shared by a session and those derived from it.
type turn struct {
	tainted atomic.Bool
	// changed is set once a step has changed a server.
	changed atomic.Bool
	steps   atomic.Int64
	watch   func(Event)
}

// Session opens the gate to an actor. A nil scope is a fresh one, and watch,
// which must not block, may be nil too.
func (g *Gate) Session(actor action.Actor, scope *Scope, watch func(Event)) *Session {
	if scope == nil {
		scope = &Scope{}
	}
	return &Session{gate: g, actor: actor, scope: scope, turn: &turn{watch: watch}}
}

// Actor returns the actor as the turn has left it so far.
func (s *Session) Actor() action.Actor {
	actor := s.actor
	actor.Tainted = actor.Tainted || s.turn.tainted.Load()
	return actor
}

func (s *Session) Do(ctx context.Context, plan action.Plan) action.Outcome {
	return s.gate.do(ctx, s, plan)
}

func (s *Session) Progress(text string) { s.emit(Event{Note: s.gate.config.Redactor.Text(text)}) }
func (s *Session) Taint()               { s.turn.tainted.Store(true) }
func (s *Session) Dir() string          { return s.scope.Dir() }
func (s *Session) SetDir(dir string)    { s.scope.SetDir(dir) }
func (s *Session) AllowURL(url string)  { s.scope.AllowURL(url) }
func (s *Session) Yolo() bool           { return s.actor.IsAdmin() && s.scope.Yolo() }

func (s *Session) Background(name string) action.Session {
	worker := *s
	worker.actor.Origin, worker.actor.Via = policy.Background, name
	worker.scope = &Scope{dir: s.Dir()}
	return &worker
}

// ForModel returns the same turn, with requests now formed by a model.
func (s *Session) ForModel() *Session {
	next := *s
	if next.actor.Origin == policy.Typed {
		next.actor.Origin = policy.Model
	}
	return &next
}

func (s *Session) urlAllowed(url string) bool { return s.scope.urlAllowed(url) }

func (s *Session) emit(event Event) {
	if s.turn.watch != nil {
		s.turn.watch(event)
	}
}
