package chattest

import (
	"sync"
	"testing"
	"time"
)

// Signal wakes those who wait for a change. The zero value is ready for use.
type Signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that the next Fire closes.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Fire announces a change.
func (s *Signal) Fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// Await checks the condition after each change, and reports whether it came
// true within Patience.
func (s *Signal) Await(condition func() bool) bool {
	deadline := time.NewTimer(Patience)
	defer deadline.Stop()
	for {
		next := s.Next()
		if condition() {
			return true
		}
		select {
		case <-next:
		case <-deadline.C:
			return false
		}
	}
}

// Eventually polls a condition that no Signal announces.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
