package gate

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// Pinner ties an action on a named target to the machine that the name leads
// to now, so that a stored plan runs there or nowhere. Given an action that it
// has pinned, it returns the same or an error.
type Pinner func(ctx context.Context, a action.Action) (action.Action, error)

// PinWith sets how actions on named targets are pinned.
func (g *Gate) PinWith(pinner Pinner) { g.pinner = pinner }

func (g *Gate) pin(ctx context.Context, a action.Action) (action.Action, error) {
	if g.pinner == nil || a.Target == "" || a.Target == action.HostTarget {
		return a, nil
	}
	return g.pinner(ctx, a)
}
