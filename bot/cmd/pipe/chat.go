package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/security/redact"
)

// runChat joins the running daemon, or runs one for as long as the chat lasts.
func runChat(cmd *cobra.Command, _ []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	options := terminal.Options{
		In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr(),
		Greeting:    fmt.Sprintf("**Pipe %s.** Try `/status`, `/run df -h` or `/help`.", version()),
		HoldsSecret: redact.New(cfg.Secrets()...).HoldsSecret,
	}
	return joinOrServe(cmd.Context(), cfg, options, (*app.App).Run)
}

func joinOrServe(ctx context.Context, cfg *config.Config, options terminal.Options, serve serveFunc) error {
	join := func(ctx context.Context) error {
		client, err := terminal.Dial(cfg.DataDir)
		if err != nil {
			return err
		}
		return client.Chat(ctx, options)
	}
	if err := join(ctx); !errors.Is(err, terminal.ErrNoDaemon) {
		return err
	}
	return withOwnDaemon(ctx, cfg, serve, func(ctx context.Context, daemon *app.App) error {
		if hint := daemon.SetupHint(); hint != "" {
			options.Greeting += "\n\n" + hint
		}
		return join(ctx)
	})
}
