package gate

import (
	"net/http"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

const liveInterval = time.Second

// Event is a redacted piece of progress: a note, or the state of a step.
type Event struct {
	Note string
	// Step is the same in all events of one step, and zero for a note.
	Step    int64
	Summary string
	// Output is the step's latest output.
	Output           string
	Finished, Failed bool
}

// follower turns one step's output into events.
type follower struct {
	redactor Redactor
	emit     func(Event)

	mu    sync.Mutex
	event Event
	// latest is output that waits for due to show it.
	latest string
	due    *time.Timer
}

func (g *Gate) follow(r *run, s *step) *follower {
	f := &follower{redactor: g.config.Redactor, emit: r.session.emit}
	if s.request.Action.Inspect != nil || r.plan.Quiet && s.safe() {
		f.emit = func(Event) {}
	}
	f.event = Event{Step: r.session.turn.steps.Add(1), Summary: s.name()}
	f.emit(f.event)
	return f
}

func (f *follower) output(soFar string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest = soFar; f.due == nil {
		f.due = time.AfterFunc(liveInterval, f.show)
	}
}

func (f *follower) show() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.due = nil; !f.event.Finished {
		f.event.Output = f.redactor.Text(f.latest)
		f.emit(f.event)
	}
}

func (f *follower) finish(result action.Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.event.Output, f.event.Finished = result.Output, true
	f.event.Failed = result.Failure != "" || result.ExitCode != 0 || result.Response != nil && result.Response.Status >= http.StatusBadRequest
	f.emit(f.event)
}
