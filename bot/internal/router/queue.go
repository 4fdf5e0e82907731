package router

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
)

const (
	maxQueued = 50
	// maxAside bounds the immediate commands that run beside a busy queue.
	maxAside    = 8
	forgetAfter = 24 * time.Hour
)

var (
	errStopped  = errors.New("Stopped.")
	errShutdown = errors.New("Pipe is shutting down and had to stop. Ask again once it is back.")
	errCrowded  = errors.New("Too many of your messages are waiting, so this one was dropped. Wait for the answers, or send /stop.")
	errQueued   = errors.New("That is already under way.")
)

// conversation handles one job at a time, in order.
type conversation struct {
	id    action.Conversation
	scope gate.Scope
	// restore loads the working directory on first use.
	restore sync.Once
	cards   heldCards

	// The rest is guarded by queues.mu.
	jobs    []job
	current *job
	cancel  context.CancelCauseFunc
	// nudge tells the current job that a message waits behind it.
	nudge context.CancelFunc
	aside int
	used  time.Time
}

type job struct {
	run func(ctx context.Context, c *conversation)
	// drop, if set, lets /stop discard the job, and is then called instead of run.
	drop func()
	// key, if set, keeps a second job with that key out while this one is there.
	key string
	// immediate jobs do not wait behind others.
	immediate bool
}

// queues owns the conversations and their goroutines. An idle conversation has none.
type queues struct {
	log     *slog.Logger
	ctx     context.Context
	abort   context.CancelCauseFunc
	workers sync.WaitGroup

	mu     sync.Mutex
	byID   map[action.Conversation]*conversation
	closed bool
}

func newQueues(log *slog.Logger) *queues {
	ctx, abort := context.WithCancelCause(context.Background())
	return &queues{log: log, ctx: ctx, abort: abort, byID: map[action.Conversation]*conversation{}}
}

func (q *queues) get(id action.Conversation) *conversation {
	q.mu.Lock()
	defer q.mu.Unlock()
	c := q.byID[id]
	if c == nil {
		c = &conversation{id: id}
		q.byID[id] = c
	}
	c.used = time.Now()
	return c
}

// add schedules a job. Only those that can be dropped count against the bound.
func (q *queues) add(id action.Conversation, j job) error {
	c := q.get(id)
	q.mu.Lock()
	defer q.mu.Unlock()
	same := func(other job) bool { return j.key != "" && other.key == j.key }
	switch {
	case q.closed:
		return errShutdown
	case slices.ContainsFunc(c.jobs, same) || (c.current != nil && same(*c.current)):
		return errQueued
	case c.current == nil:
		ctx := q.begin(c, j)
		q.workers.Go(func() { q.work(ctx, c, j) })
	case j.immediate && c.aside < maxAside:
		c.aside++
		q.workers.Go(func() {
			q.guard(q.ctx, c, j)
			q.mu.Lock()
			defer q.mu.Unlock()
			c.aside--
		})
	case j.drop != nil && len(c.jobs) >= maxQueued:
		return errCrowded
	default:
		c.jobs = append(c.jobs, j)
		if j.drop != nil {
			c.nudge()
		}
	}
	return nil
}

func (q *queues) begin(c *conversation, j job) context.Context {
	ctx, cancel := context.WithCancelCause(q.ctx)
	nudged, nudge := context.WithCancel(context.Background())
	c.current, c.cancel, c.nudge = &j, cancel, nudge
	if slices.ContainsFunc(c.jobs, func(waiting job) bool { return waiting.drop != nil }) {
		nudge()
	}
	return gate.WithImpatience(ctx, nudged.Done())
}

func (q *queues) work(ctx context.Context, c *conversation, j job) {
	for more := true; more; {
		q.guard(ctx, c, j)
		q.mu.Lock()
		c.cancel(nil)
		c.current = nil
		if more = len(c.jobs) > 0 && !q.closed; more {
			j = c.jobs[0]
			c.jobs = slices.Delete(c.jobs, 0, 1)
			ctx = q.begin(c, j)
		}
		q.mu.Unlock()
	}
}

func (q *queues) guard(ctx context.Context, c *conversation, j job) {
	defer func() {
		if cause := recover(); cause != nil {
			q.log.Error("panic in a conversation", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
	}()
	j.run(ctx, c)
}

// stop cancels the job under way and discards the messages behind it.
func (q *queues) stop(c *conversation) (wasBusy bool, dropped int) {
	var drops []func()
	q.mu.Lock()
	if wasBusy = c.current != nil; wasBusy {
		c.cancel(errStopped)
	}
	c.jobs = slices.DeleteFunc(c.jobs, func(j job) bool {
		if j.drop != nil {
			drops = append(drops, j.drop)
		}
		return j.drop != nil
	})
	q.mu.Unlock()
	for _, drop := range drops {
		drop()
	}
	return wasBusy, len(drops)
}

func (q *queues) forgetIdle() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for id, c := range q.byID {
		if c.current == nil && time.Since(c.used) > forgetAfter && !c.scope.Yolo() {
			delete(q.byID, id)
		}
	}
}

// close starts no more jobs, and cancels those that outlast the grace.
func (q *queues) close(grace time.Duration) {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	timer := time.AfterFunc(grace, func() { q.abort(errShutdown) })
	defer timer.Stop()
	q.workers.Wait()
	q.abort(errShutdown)
}
