package app

import (
	"context"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack"
)

func (a *App) wireSlack(ctx context.Context) error {
	settings := a.config.Slack
	if !settings.Enabled() {
		return nil
	}
	channels := settings.Channels
	if settings.AlertChannel != "" {
		a.router.AlertIn(chat.Address{Platform: slack.Platform, Chat: settings.AlertChannel})
		if len(channels) > 0 {
			// An alert's buttons have to work where it appears.
			channels = append(slices.Clone(channels), settings.AlertChannel)
		}
	}
	adapter, err := slack.New(slack.Config{
		BotToken: settings.BotToken.Reveal(), AppToken: settings.AppToken.Reveal(), APIURL: settings.APIURL,
		Channels: channels, IsCommand: a.router.IsCommand, Redact: a.secrets.Text, DB: a.db, Log: a.log,
	})
	if err != nil {
		return err
	}
	a.people.AddChat(slack.Platform, settings.Admins, settings.Viewers)
	return a.addAdapter(ctx, adapter)
}
