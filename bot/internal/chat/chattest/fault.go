package chattest

import (
	"net/http"
	"sync"
)

// Fault is something that goes wrong with one API call.
type Fault int

// The faults.
const (
	None Fault = iota
	// Throttle answers 429 and asks for a second's pause.
	Throttle
	// Drop closes the connection before the call has any effect.
	Drop
	// DropReply carries out the call and closes the connection without answering.
	DropReply
	// Outage answers 502 with a page of HTML.
	Outage
)

// Faults decides which calls of a fake fail. The zero value lets all pass.
type Faults struct {
	mu     sync.Mutex
	queued map[string][]Fault
	choose func(method string) Fault
}

// FailNext makes the next calls of an API method fail in the given ways.
func (f *Faults) FailNext(method string, faults ...Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.queued == nil {
		f.queued = map[string][]Fault{}
	}
	f.queued[method] = append(f.queued[method], faults...)
}

// FailWith has choose decide about every other call, one at a time; nil ends that.
func (f *Faults) FailWith(choose func(method string) Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.choose = choose
}

// Inject serves one call: through serve, through throttle, or not at all.
func (f *Faults) Inject(method string, w http.ResponseWriter, serve, throttle func(http.ResponseWriter)) {
	switch f.next(method) {
	case None:
		serve(w)
	case Throttle:
		throttle(w)
	case Outage:
		http.Error(w, "<html><h1>502 Bad Gateway</h1></html>", http.StatusBadGateway)
	case DropReply:
		serve(discard{})
		panic(http.ErrAbortHandler)
	case Drop:
		panic(http.ErrAbortHandler)
	}
}

func (f *Faults) next(method string) Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	if queue := f.queued[method]; len(queue) > 0 {
		f.queued[method] = queue[1:]
		return queue[0]
	}
	if f.choose != nil {
		return f.choose(method)
	}
	return None
}

type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return len(p), nil }
func (discard) WriteHeader(int)             {}

// Call is an API call that a fake carried out.
type Call struct {
	Method string            `json:"method"`
	Params map[string]string `json:"params"`
}
