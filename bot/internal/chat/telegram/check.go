package telegram

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-telegram/bot"
)

// Check tries the token and returns the bot's name. It takes no messages from
// a daemon that is running.
func (a *Adapter) Check(ctx context.Context) (name string, err error) {
	me, err := a.api.GetMe(ctx)
	switch {
	case errors.Is(err, bot.ErrorUnauthorized), errors.Is(err, bot.ErrorNotFound):
		return "", errors.New("Telegram refuses the bot token; copy it again from @BotFather")
	case err != nil:
		return "", fmt.Errorf("Telegram cannot be reached; check the network and telegram.api_url (%w)", a.explain(err))
	}
	return "@" + me.Username, nil
}
