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
	// started holds the current job and those that were set aside.
	started []*job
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
	// cancel is set when the job leaves the queue.
	cancel context.CancelCauseFunc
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
	case slices.ContainsFunc(c.jobs, same) || slices.ContainsFunc(c.started, func(other *job) bool { return same(*other) }):
		return errQueued
	case c.current == nil:
		c.jobs = append(c.jobs, j)
		q.advance(c)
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

// advance starts the next job, if there is one. The caller holds q.mu.
func (q *queues) advance(c *conversation) {
	if c.current = nil; len(c.jobs) == 0 || q.closed {
		return
	}
	j := new(c.jobs[0])
	c.jobs = slices.Delete(c.jobs, 0, 1)
	ctx, cancel := context.WithCancelCause(q.ctx)
	nudged, nudge := context.WithCancel(context.Background())
	j.cancel, c.current, c.started, c.nudge = cancel, j, append(c.started, j), nudge
	if slices.ContainsFunc(c.jobs, func(waiting job) bool { return waiting.drop != nil }) {
		nudge()
	}
	q.workers.Go(func() {
		q.guard(gate.WithImpatience(ctx, nudged.Done()), c, *j)
		cancel(nil)
		q.mu.Lock()
		defer q.mu.Unlock()
		c.started = slices.DeleteFunc(c.started, func(other *job) bool { return other == j })
		if c.current == j {
			q.advance(c)
		}
	})
}

// setAside lets the queue go on without the current job, which must be the
// caller. That job can still be stopped.
func (q *queues) setAside(c *conversation) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.advance(c)
}

func (q *queues) guard(ctx context.Context, c *conversation, j job) {
	defer func() {
		if cause := recover(); cause != nil {
			q.log.Error("panic in a conversation", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		}
	}()
	j.run(ctx, c)
}

// stop cancels the jobs under way and discards the messages behind them.
func (q *queues) stop(c *conversation) (wasBusy bool, dropped int) {
	var drops []func()
	q.mu.Lock()
	wasBusy = len(c.started) > 0
	for _, j := range c.started {
		j.cancel(errStopped)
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
		if len(c.started) == 0 && time.Since(c.used) > forgetAfter && !c.scope.Yolo() {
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
