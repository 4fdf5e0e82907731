package router

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

func TestAJobSetAsideFreesItsQueueAndCanBeStopped(t *testing.T) {
	t.Parallel()
	q, id := newQueues(slog.New(slog.DiscardHandler)), action.Conversation{Person: "ann"}
	defer q.close(0)
	ended := make(chan error, 2)
	next := func() error {
		select {
		case err := <-ended:
			return err
		case <-time.After(time.Minute):
			return errors.New("no job ended")
		}
	}
	long := job{key: "/patch", run: func(ctx context.Context, c *conversation) {
		q.setAside(c)
		<-ctx.Done()
		ended <- context.Cause(ctx)
	}}
	short := job{run: func(context.Context, *conversation) { ended <- nil }}
	if err := errors.Join(q.add(id, long), q.add(id, short), next()); err != nil {
		t.Fatalf("the job behind it: %v", err)
	}
	if err := q.add(id, long); !errors.Is(err, errQueued) {
		t.Errorf("a second press gave %v", err)
	}
	busy, _ := q.stop(q.get(id))
	if err := next(); !busy || !errors.Is(err, errStopped) {
		t.Errorf("stopping found work: %v; the job ended with %v", busy, err)
	}
}
