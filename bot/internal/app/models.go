package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
	"github.com/pipe-chatops/pipe/security/audit"
)

// ModelOptions holds what the config says about models.
func ModelOptions(cfg *config.Config) providers.Options {
	model := cfg.Model
	prices := map[string]providers.Price{}
	for name, price := range model.Prices {
		prices[name] = providers.Price{Input: price.Input, Output: price.Output}
	}
	return providers.Options{
		Provider: model.Provider, Model: model.Name, APIKey: model.APIKey.Reveal(), BaseURL: model.BaseURL,
		WorkerModel: model.WorkerName, Thinking: model.Thinking,
		VoiceURL: model.VoiceURL, VoiceModel: model.VoiceName, VoiceKey: model.VoiceKey.Reveal(),
		DailyTokens: model.DailyTokens, DailyDollars: model.DailyDollars, Prices: prices,
		DataDir: cfg.DataDir, Getenv: cfg.Getenv,
	}
}

func (a *App) wireModels(ctx context.Context) (err error) {
	options := ModelOptions(a.config)
	options.DB, options.Log = a.db, a.log
	options.Audit = func(actor action.Actor, event string) {
		a.secrets.Add(a.models.Secrets()...) // The event may be a new key.
		a.record(audit.Entry{Actor: actor.Label(), Kind: "SETTING", What: event, Result: "ok"})
	}
	if a.models, err = providers.New(ctx, options); err != nil {
		return err
	}
	a.secrets.Add(a.models.Secrets()...)
	a.addCommands(a.models.Commands()...)
	return nil
}
