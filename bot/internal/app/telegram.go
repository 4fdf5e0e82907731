package app

import (
	"context"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram"
)

func (a *App) wireTelegram(ctx context.Context) error {
	settings := a.config.Telegram
	if !settings.Enabled() {
		return nil
	}
	adapter, err := telegram.New(telegram.Config{
		Token: settings.Token.Reveal(), APIURL: settings.APIURL, People: slices.Concat(settings.Admins, settings.Viewers), Log: a.log,
	})
	if err != nil {
		return err
	}
	a.people.AddChat(telegram.Platform, settings.Admins, settings.Viewers)
	return a.addAdapter(ctx, adapter)
}
