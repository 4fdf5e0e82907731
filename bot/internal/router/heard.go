package router

import "context"

// Heard reports whether anyone has written lately, which on Telegram must
// happen before Pipe can write first.
func (r *Router) Heard(ctx context.Context) (heard bool) {
	return r.DB.Row(ctx, `SELECT EXISTS (SELECT 1 FROM inbound)`).Scan(&heard) == nil && heard
}
