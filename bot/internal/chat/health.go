package chat

import (
	"log/slog"
	"sync"
	"time"
)

// Trouble remembers why an adapter cannot hear, and logs each change once.
type Trouble struct {
	Log *slog.Logger

	mu      sync.Mutex
	problem error
	until   time.Time
}

// Set records a problem. Clear has no effect on it for the given time, which
// keeps one that comes and goes in sight.
func (t *Trouble) Set(problem error, linger time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.problem == nil || t.problem.Error() != problem.Error() {
		t.Log.Error(problem.Error())
	}
	t.problem, t.until = problem, time.Now().Add(linger)
}

// Clear records that the platform answers.
func (t *Trouble) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.problem != nil && !time.Now().Before(t.until) {
		t.Log.Info("the connection works again")
		t.problem = nil
	}
}

// Err returns the current problem, or nil.
func (t *Trouble) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.problem
}
