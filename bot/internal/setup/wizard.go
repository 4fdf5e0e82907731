// Package setup makes a new installation's settings, and diagnoses an old one's.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
)

// Wizard fills in what its fields leave open, checks each secret against its
// service, and writes the files. Secrets default to their usual variables.
type Wizard struct {
	// File is the config to write; pipe.env goes beside it.
	File     string
	DataDir  string
	Model    config.Model
	Telegram config.Telegram
	Slack    config.Slack
	Observe  bool
	// Offline skips the checks, and Force replaces files that exist.
	Offline, Force bool

	// Prompter is nil for an unattended run.
	Prompter *Prompter
	Out      io.Writer
}

// Run writes nothing unless every step succeeds.
func (w *Wizard) Run(ctx context.Context) error {
	if _, err := os.Lstat(w.File); err == nil && !w.Force {
		return fmt.Errorf("%s exists; edit it, or pass --force to replace it and keep a copy", w.File)
	}
	for _, step := range []func(context.Context) error{w.chooseModel, w.connectTelegram, w.connectSlack} {
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	if !w.Observe && w.Prompter != nil {
		w.Observe = w.Prompter.Agrees(ctx, "Start in observe mode, where Pipe answers and alerts but changes nothing?")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return w.write()
}

func (w *Wizard) chooseModel(ctx context.Context) error {
	presets := providers.Presets()
	var ids []string
	for _, preset := range presets {
		ids = append(ids, preset.ID)
	}
	model := &w.Model
	if model.Provider == "" {
		model.Provider = strings.ToLower(w.ask(ctx, "Model provider ("+strings.Join(ids, ", ")+")?", ids[0]))
	}
	i := slices.Index(ids, model.Provider)
	switch {
	case model.Provider == "none":
		return nil
	case i < 0:
		return fmt.Errorf("%q is not a provider; choose one of %s", model.Provider, strings.Join(ids, ", "))
	}
	preset := presets[i]
	if preset.BaseURL == "" && model.BaseURL == "" {
		model.BaseURL = w.ask(ctx, "Its address, as in http://localhost:8000/v1?", "")
	}
	if preset.Model == "" && model.Name == "" {
		model.Name = w.ask(ctx, "The model's name?", "")
	}
	check := func() error {
		described, err := checkModel(ctx, providers.Options{Provider: model.Provider, Model: model.Name, APIKey: model.APIKey.Reveal(), BaseURL: model.BaseURL})
		return w.announce(described, err)
	}
	if preset.KeyVariable == "" {
		model.APIKey = config.Secret(os.Getenv(config.KeyVariable(model.Provider)))
		return w.unlessOffline(check)
	}
	return w.obtain(ctx, "the model", check, secret{&model.APIKey, preset.KeyVariable, "API key"})
}

func (w *Wizard) connectTelegram(ctx context.Context) error {
	connect := func() (platform, error) { return newTelegram(w.Telegram) }
	return w.connectChat(ctx, "Telegram", connect, &w.Telegram.Admins, secret{&w.Telegram.Token, "TELEGRAM_BOT_TOKEN", "Telegram bot token from @BotFather"})
}

func (w *Wizard) connectSlack(ctx context.Context) error {
	db, release, err := scratchDB(ctx)
	if err != nil {
		return err
	}
	defer release()
	connect := func() (platform, error) { return newSlack(w.Slack, db) }
	return w.connectChat(ctx, "Slack", connect, &w.Slack.Admins,
		secret{&w.Slack.BotToken, "SLACK_BOT_TOKEN", "Slack bot token, xoxb-..."}, secret{&w.Slack.AppToken, "SLACK_APP_TOKEN", "Slack app token, xapp-..."})
}

func (w *Wizard) connectChat(ctx context.Context, name string, connect func() (platform, error), admins *[]string, secrets ...secret) error {
	var adapter platform
	var bot string
	err := w.obtain(ctx, name, func() (err error) {
		if adapter, err = connect(); err == nil {
			bot, err = botName(ctx, adapter)
		}
		return w.announce(name+" bot "+bot, err)
	}, secrets...)
	if err != nil || bot == "" || len(*admins) > 0 {
		return err
	}
	pairing := newPairing()
	// As /start, the code is harmless when Telegram delivers it again to the daemon.
	fmt.Fprintf(w.Out, "To become the admin, send this to %s within 10 minutes:\n\n  %s%s\n\n", bot, map[string]string{"Telegram": "/start "}[name], pairing.code)
	id, err := pairing.await(ctx, adapter)
	*admins = []string{id}
	return w.announce("admin "+id, err)
}

// secret is a setting, the variable that holds it, and the question for it.
type secret struct {
	value              *config.Secret
	variable, question string
}

// obtain gets a part's secrets and checks them. A person may try again; an
// empty answer leaves the part out.
func (w *Wizard) obtain(ctx context.Context, part string, check func() error, secrets ...secret) error {
	for _, s := range secrets {
		*s.value = config.Secret(strings.TrimSpace(os.Getenv(s.variable)))
	}
	for {
		for _, s := range secrets {
			if *s.value == "" && w.Prompter != nil {
				*s.value = config.Secret(w.Prompter.AskSecret(ctx, s.question+" (Enter skips)?"))
			}
			if *s.value == "" {
				fmt.Fprintf(w.Out, "- Leaving out %s; %s adds it later.\n", part, s.variable)
				return nil
			}
		}
		err := w.unlessOffline(check)
		if err == nil || w.Prompter == nil || w.Prompter.terminal == nil {
			return err
		}
		fmt.Fprintf(w.Out, "✗ %v\n", err)
		for _, s := range secrets {
			*s.value = ""
		}
	}
}

func (w *Wizard) unlessOffline(check func() error) error {
	if w.Offline {
		return nil
	}
	return check()
}

func (w *Wizard) announce(what string, err error) error {
	if err == nil {
		fmt.Fprintln(w.Out, "✓", what)
	}
	return err
}

func (w *Wizard) ask(ctx context.Context, question, usual string) string {
	if w.Prompter == nil {
		return usual
	}
	return w.Prompter.ask(ctx, question, usual)
}

func checkModel(ctx context.Context, options providers.Options) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*checkTimeout)
	defer cancel()
	set, err := providers.New(ctx, options)
	if err != nil {
		return "", err
	}
	provider, model := set.Current()
	if err := set.Check(ctx); errors.Is(err, context.DeadlineExceeded) {
		return "", fmt.Errorf("%s did not answer in time; check the network and model.base_url", provider)
	} else if err != nil {
		return "", err
	}
	return model + " from " + provider, nil
}
