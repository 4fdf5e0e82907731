package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
	"github.com/pipe-chatops/pipe/security/audit"
)

func (a *App) wireModels(ctx context.Context) (err error) {
	model := a.config.Model
	prices := map[string]providers.Price{}
	for name, price := range model.Prices {
		prices[name] = providers.Price{Input: price.Input, Output: price.Output}
	}
	a.models, err = providers.New(ctx, providers.Options{
		Provider: model.Provider, Model: model.Name, APIKey: model.APIKey.Reveal(), BaseURL: model.BaseURL,
		WorkerModel: model.WorkerName, Thinking: model.Thinking,
		VoiceURL: model.VoiceURL, VoiceModel: model.VoiceName, VoiceKey: model.VoiceKey.Reveal(),
		DailyTokens: model.DailyTokens, DailyDollars: model.DailyDollars, Prices: prices,
		DataDir: a.config.DataDir, DB: a.db, Getenv: a.config.Getenv, Log: a.log,
		Audit: func(actor action.Actor, event string) {
			a.secrets.Add(a.models.Secrets()...) // The event may be a new key.
			a.record(audit.Entry{Actor: actor.Label(), Kind: "SETTING", What: event, Result: "ok"})
		},
	})
	if err != nil {
		return err
	}
	a.secrets.Add(a.models.Secrets()...)
	a.addCommands(a.models.Commands()...)
	return nil
}
