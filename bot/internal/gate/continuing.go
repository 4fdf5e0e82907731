package gate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// holdConversation is how long a command keeps a person's next message waiting.
const holdConversation = 10 * time.Second

// ErrContinuing is Run's error for a change that goes on without its caller.
var ErrContinuing = errors.New("It is still running, in the background. Its result will follow in this chat.")

type impatienceKey struct{}

// WithImpatience lets a long command stop holding its caller up: once the
// channel is closed, the plan comes back Continuing and its receipt follows.
func WithImpatience(ctx context.Context, impatient <-chan struct{}) context.Context {
	return context.WithValue(ctx, impatienceKey{}, impatient)
}

type asideKey struct{}

// WithAside has aside called before each plan whose typing was its approval.
// Such a plan asks nothing more and may be long, so its conversation can go on.
func WithAside(ctx context.Context, aside func()) context.Context {
	return context.WithValue(ctx, asideKey{}, aside)
}

func stepAside(ctx context.Context) {
	if aside, ok := ctx.Value(asideKey{}).(func()); ok {
		aside()
	}
}

// continuing owns the commands that may outlast their callers.
type continuing struct {
	group sync.WaitGroup
	mu    sync.Mutex
	stops map[*run]context.CancelFunc
}

// runPatiently is runStep, unless the person writes again during a long
// command. A plugin or a later step needs the result, and waits for it.
func (g *Gate) runPatiently(ctx context.Context, r *run, s *step, group string) (action.Result, error) {
	impatient, _ := ctx.Value(impatienceKey{}).(<-chan struct{})
	if impatient == nil || len(r.steps) > 1 || r.plan.Plugin.Name != "" || s.safe() || s.request.Action.Command == nil {
		return g.runStep(ctx, r, s, group)
	}
	own, stop := context.WithCancel(context.WithoutCancel(ctx))
	unlink := context.AfterFunc(ctx, stop)
	g.continuing.track(r, stop)
	var (
		result action.Result
		err    error
		ended  = make(chan struct{})
	)
	g.continuing.group.Go(func() {
		defer close(ended)
		defer g.continuing.track(r, nil)
		defer stop()
		result, err = g.runContained(own, r, s, group)
		if r.collect() && err != nil && !errors.Is(err, ErrContinuing) {
			g.announcer.Receipt(own, Receipt{Actor: r.actor, Mark: r.mark, Preview: s.prepared.Preview, Result: result, Late: true})
		}
	})
	select {
	case <-ended:
	case <-time.After(holdConversation):
	}
	select {
	case <-ended:
	case <-impatient:
	}
	if r.ending.CompareAndSwap(awaited, left) {
		unlink()
		return action.Result{}, ErrContinuing
	}
	<-ended
	unlink()
	return result, err
}

// Whether a run's caller is there for its result.
const (
	awaited int32 = iota
	collected
	left
)

// collect claims the result for the caller, and reports whether that is too late.
func (r *run) collect() (late bool) {
	r.ending.CompareAndSwap(awaited, collected)
	return r.ending.Load() == left
}

func (g *Gate) runContained(ctx context.Context, r *run, s *step, group string) (result action.Result, err error) {
	var crashed action.Outcome
	defer func() {
		if crashed.Status != "" {
			result, err = action.Result{Summary: s.name(), Failure: crashed.Message}, errors.New(crashed.Message)
		}
	}()
	defer g.contain(&crashed)
	return g.runStep(ctx, r, s, group)
}

// track remembers how to stop a run or, given nil, forgets it.
func (c *continuing) track(r *run, stop context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stops == nil {
		c.stops = map[*run]context.CancelFunc{}
	}
	if c.stops[r] = stop; stop == nil {
		delete(c.stops, r)
	}
}

func (c *continuing) stop(match func(*run) bool) (found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for r, stop := range c.stops {
		if match(r) {
			stop()
			found = true
		}
	}
	return found
}

// Stop ends the commands that a conversation left running and calls off its
// approved plans that have yet to start. It reports whether there were any.
func (g *Gate) Stop(id action.Conversation) bool {
	found := g.continuing.stop(func(r *run) bool { return r.actor.Conversation == id && r.ending.Load() == left })
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.approved {
		if r.actor.Conversation == id {
			r.stopped, found = true, true
		}
	}
	return found
}

// Close ends every command that was left running, and waits for its receipt.
func (g *Gate) Close() error {
	g.continuing.stop(func(*run) bool { return true })
	g.continuing.group.Wait()
	return nil
}
