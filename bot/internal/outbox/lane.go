package outbox

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	// burst is how many messages in a row go out unpaced. It starts afresh
	// whenever a chat's queue has emptied, so only a backlog is slowed.
	burst = 10

	maxLaneItems = 2000
	maxLaneBytes = 64 << 20
)

// item is a queued message. Outbox.mu guards it, except that the lane's
// goroutine has it to itself while it is busy.
type item struct {
	row       int64 // 0 while it is only in memory
	key       string
	to        chat.Address
	message   chat.Message
	partsSent int
	queued    time.Time
	busy      bool
	awaited   bool
	done      chan struct{}
}

func (it *item) size() int {
	size := 0
	for _, block := range it.message.Blocks {
		size += len(block.Text)
	}
	for _, file := range it.message.Files {
		size += len(file.Data)
	}
	return size
}

// laneID leaves out the thread, because platforms limit whole chats.
type laneID struct{ platform, chat string }

func laneOf(to chat.Address) laneID { return laneID{to.Platform, to.Chat} }

// lane is the queue of one chat.
type lane struct {
	adapter chat.Adapter
	pace    time.Duration
	limiter *rate.Limiter
	changed chan struct{}
	items   []*item
	dropped int
}

func newLane(adapter chat.Adapter, to chat.Address) *lane {
	l := &lane{adapter: adapter, changed: make(chan struct{}, 1)}
	if paced, ok := adapter.(chat.Paced); ok {
		l.pace = paced.Pace(to)
	}
	l.limiter = rate.NewLimiter(rate.Every(l.pace), burst)
	return l
}

// replaceable returns the waiting form of a keyed message, or nil.
func (l *lane) replaceable(key string, to chat.Address) *item {
	if l == nil || key == "" {
		return nil
	}
	for _, it := range slices.Backward(l.items) {
		if it.key == key && it.to == to {
			if it.busy {
				return nil
			}
			return it
		}
	}
	return nil
}

func (l *lane) overfull() bool {
	size := 0
	for _, it := range l.items {
		size += it.size()
	}
	return len(l.items) > maxLaneItems || size > maxLaneBytes && len(l.items) > 2
}

// hold is how much longer the first item should wait. Progress with nothing
// behind it waits one interval, to be sent in its newest form or not at all.
func (l *lane) hold() time.Duration {
	first := l.items[0]
	if first.message.Purpose != chat.Progress || first.awaited || len(l.items) > 1 {
		return 0
	}
	return l.pace - time.Since(first.queued)
}

func (l *lane) nudge() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// awaitChange reports false if ctx ended first.
func (l *lane) awaitChange(ctx context.Context, atMost time.Duration) bool {
	timer := time.NewTimer(atMost)
	defer timer.Stop()
	select {
	case <-l.changed:
	case <-timer.C:
	case <-ctx.Done():
		return false
	}
	return true
}

// awaitTurn spends one message of the allowance; false means that ctx ended.
func (l *lane) awaitTurn(ctx context.Context) bool {
	delay := l.limiter.Reserve().Delay()
	return delay == 0 || chat.Sleep(ctx, delay)
}

// slowDown gives up the rest of the burst.
func (l *lane) slowDown() {
	if spare := int(l.limiter.Tokens()); spare > 0 {
		l.limiter.AllowN(time.Now(), spare)
	}
}
