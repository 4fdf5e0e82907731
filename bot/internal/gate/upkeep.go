package gate

import (
	"context"
	"errors"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
)

// Recover is called once at start-up, before any other use. A plan that was
// running is marked interrupted and never run again; every other open
// approval is announced anew, in case its card or its outcome was lost.
func (g *Gate) Recover(ctx context.Context) error {
	open, err := g.config.Broker.Open(ctx)
	for _, approval := range open {
		if approval.Outcome.Status != action.Running {
			g.announcer.Approval(ctx, approval)
			continue
		}
		interrupted := action.Outcome{Status: action.Interrupted, Message: "Pipe stopped while this was running, and will not run it again."}
		err = errors.Join(err, g.settle(ctx, approval, interrupted, "pipe"))
	}
	return err
}

// Sweep expires the approvals that nobody answered in time.
func (g *Gate) Sweep(ctx context.Context) error {
	open, err := g.config.Broker.Open(ctx)
	for _, approval := range open {
		if approval.Outcome.Status == action.Pending && !time.Now().Before(approval.Expires) {
			if failure := g.expire(ctx, approval); !errors.Is(failure, broker.ErrMoved) {
				err = errors.Join(err, failure)
			}
		}
	}
	return errors.Join(err, g.config.Broker.Prune(ctx))
}

func (g *Gate) expire(ctx context.Context, approval broker.Approval) error {
	return g.settle(ctx, approval, action.Outcome{Status: action.Expired, Message: "Nobody answered in time."}, "pipe")
}
