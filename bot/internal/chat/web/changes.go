package web

import (
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// changes wakes waiting tabs, and counts each device's requests under way.
type changes struct {
	mu   sync.Mutex
	wake chan struct{}
	busy map[string]int
}

// watch returns whether the device is busy, and a channel that the next change closes.
func (c *changes) watch(device string) (busy bool, changed <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wake == nil {
		c.wake = make(chan struct{})
	}
	return c.busy[device] > 0, c.wake
}

func (c *changes) announce() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wake != nil {
		close(c.wake)
		c.wake = nil
	}
}

// begin marks the device busy until done is first called.
func (c *changes) begin(device string) (done func(chat.State)) {
	c.add(device, 1)
	end := sync.OnceFunc(func() { c.add(device, -1) })
	return func(chat.State) { end() }
}

func (c *changes) add(device string, n int) {
	defer c.announce()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy == nil {
		c.busy = map[string]int{}
	}
	if c.busy[device] += n; c.busy[device] == 0 {
		delete(c.busy, device)
	}
}
