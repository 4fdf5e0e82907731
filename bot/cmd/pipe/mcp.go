package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/gateway"
)

func mcpCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP over standard input and output",
		Long: "Serve MCP over standard input and output, through the running daemon or one of its own.\n" +
			"The client may ask for changes, unless PIPE_TOKEN holds a viewer's token.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			bridge := func(ctx context.Context, _ *app.App) error {
				return gateway.Bridge(ctx, cfg.DataDir, os.Getenv("PIPE_TOKEN"), cmd.InOrStdin(), cmd.OutOrStdout())
			}
			if err := bridge(cmd.Context(), nil); !errors.Is(err, gateway.ErrNoDaemon) {
				return err
			}
			return withOwnDaemon(cmd.Context(), cfg, (*app.App).Run, bridge)
		},
	}
	command.AddCommand(mcpSecretCommand())
	return command
}
