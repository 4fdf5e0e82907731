// Package outbox delivers Pipe's messages through outages and restarts.
//
// Messages for one chat arrive in order and at least once: one that was on
// the wire when the connection or Pipe died may arrive twice. A chat has a
// goroutine only while something waits for it.
package outbox

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

// closeGrace is how long Close lets deliveries go on.
const closeGrace = 2 * time.Second

// Outbox implements chat.Sender.
type Outbox struct {
	disk *disk
	log  *slog.Logger
	// sending ends when deliveries must stop, and waiting a little earlier,
	// when those that cannot be made at once are left for the next start.
	sending, waiting         context.Context
	stopSending, stopWaiting context.CancelFunc
	workers                  sync.WaitGroup

	mu       sync.Mutex
	adapters map[string]chat.Adapter
	lanes    map[laneID]*lane
}

// New returns an outbox without adapters. The caller must Close it.
func New(db *store.DB, log *slog.Logger) *Outbox {
	o := &Outbox{
		disk:     &disk{db: db, log: log, unsaved: map[string]place{}},
		log:      log,
		adapters: map[string]chat.Adapter{},
		lanes:    map[laneID]*lane{},
	}
	o.sending, o.stopSending = context.WithCancel(context.Background())
	o.waiting, o.stopWaiting = context.WithCancel(o.sending)
	return o
}

// Add starts delivering to a platform, beginning with what an earlier run
// left. Call it before anything is posted there.
func (o *Outbox) Add(ctx context.Context, adapter chat.Adapter) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	left, err := o.disk.load(ctx, adapter.Platform())
	if err != nil {
		return fmt.Errorf("read undelivered %s messages: %w", adapter.Platform(), err)
	}
	o.adapters[adapter.Platform()] = adapter
	for _, it := range left {
		o.enqueue(adapter, it)
	}
	return nil
}

// Close delivers what can be delivered at once and keeps the rest for the
// next start, as it does with anything posted afterwards.
func (o *Outbox) Close() {
	o.mu.Lock()
	o.stopWaiting()
	o.mu.Unlock()
	deadline := time.AfterFunc(closeGrace, o.stopSending)
	defer deadline.Stop()
	o.workers.Wait()
	o.stopSending()
}

// Post queues a message.
func (o *Outbox) Post(to chat.Address, message chat.Message) { o.Put("", to, message) }

// Put queues a message, or an edit of the one that the address got under the
// same key. A form that is still waiting is replaced and never sent.
func (o *Outbox) Put(key string, to chat.Address, message chat.Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	adapter, ok := o.adapters[to.Platform]
	if !ok {
		o.log.Warn("dropped a message for a platform that is not set up", "platform", to.Platform, "chat", to.Chat)
		return
	}
	if old := o.lanes[laneOf(to)].replaceable(key, to); old != nil {
		old.message, old.partsSent = message, 0
		o.disk.save(o.sending, old)
		o.lanes[laneOf(to)].nudge()
		return
	}
	it := &item{key: key, to: to, message: message, queued: time.Now(), done: make(chan struct{})}
	o.disk.save(o.sending, it)
	o.enqueue(adapter, it)
}

// Flush waits until all that is queued for the address has been delivered or
// finally refused.
func (o *Outbox) Flush(ctx context.Context, to chat.Address) error {
	o.mu.Lock()
	var last *item
	if l := o.lanes[laneOf(to)]; l != nil {
		for _, it := range l.items {
			if it.to == to {
				last, it.awaited = it, true
			}
		}
		l.nudge()
	}
	o.mu.Unlock()
	if last == nil {
		return nil
	}
	select {
	case <-last.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-o.sending.Done():
		return fmt.Errorf("the outbox is closed: %w", o.sending.Err())
	}
}

// Backlog returns how many messages have waited for a platform for longer
// than the given time.
func (o *Outbox) Backlog(platform string, longerThan time.Duration) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	count := 0
	for id, l := range o.lanes {
		for _, it := range l.items {
			if id.platform == platform && time.Since(it.queued) >= longerThan {
				count++
			}
		}
	}
	return count
}

// enqueue needs o.mu.
func (o *Outbox) enqueue(adapter chat.Adapter, it *item) {
	id := laneOf(it.to)
	l := o.lanes[id]
	if l == nil {
		l = newLane(adapter, it.to)
		o.lanes[id] = l
		if o.waiting.Err() == nil {
			o.workers.Go(func() { o.drain(id, l) })
		}
	}
	l.items = append(l.items, it)
	for l.overfull() {
		// The first may be on the wire, so the next oldest goes.
		oldest := l.items[1]
		l.items = slices.Delete(l.items, 1, 2)
		if l.dropped++; l.dropped == 1 {
			o.log.Error("too much is waiting for one chat; dropping the oldest messages", "platform", id.platform, "chat", id.chat)
		}
		o.disk.remove(o.sending, oldest)
		close(oldest.done)
	}
	l.nudge()
}
