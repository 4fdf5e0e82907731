package router

import (
	"context"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// heldCards keeps back the cards that a conversation's work asks for until
// that work has saved its place. So whenever Pipe is killed, a card that
// someone has seen can resume its turn.
type heldCards struct {
	mu      sync.Mutex
	holding bool
	ids     []string
}

// keep reports whether the card has to wait.
func (h *heldCards) keep(id string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.holding {
		h.ids = append(h.ids, id)
	}
	return h.holding
}

func (h *heldCards) set(holding bool) (released []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	released, h.ids, h.holding = h.ids, nil, holding
	return released
}

// holdCards holds the conversation's new cards until release is called.
func (r *Router) holdCards(ctx context.Context, c *conversation) (release func()) {
	c.cards.set(true)
	return func() {
		for _, id := range c.cards.set(false) {
			// One that was answered meanwhile, from /approvals, has been shown.
			if approval, err := r.Broker.Get(ctx, id); err != nil {
				r.Log.Error("cannot show a card", "error", err)
			} else if approval.Outcome.Status == action.Pending {
				r.showCards(approval)
			}
		}
	}
}
