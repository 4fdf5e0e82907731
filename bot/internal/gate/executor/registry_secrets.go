package executor

import (
	"context"
	"errors"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// ErrSecret refuses to keep a secret in text that goes to a model.
var ErrSecret = errors.New("Nothing was saved: the text holds what looks like a secret. Say where the secret is kept instead of what it is.")

// WithoutSecrets refuses changes that hold one, for a registry whose content
// goes to a model.
func (r Registry) WithoutSecrets(holdsSecret func(text string) bool) Registry {
	return func(ctx context.Context, actor action.Actor, change action.Registry) (Edit, error) {
		if holdsSecret(change.Key) || holdsSecret(change.Content) {
			return Edit{}, ErrSecret
		}
		return r(ctx, actor, change)
	}
}
