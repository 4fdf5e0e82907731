package chat

import (
	"context"
	"time"
)

// ConnectFirst is how long work that can wait leaves the processor to the chats
// after a start. Asking new plugins what they offer takes all of it.
const ConnectFirst = 50 * time.Millisecond

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, delay time.Duration) bool {
	timer := time.NewTimer(delay)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
