package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
)

func webCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "web",
		Short: "Print a one-time link to the web page on this machine",
		Long: "Print a link that signs one browser in to the web page on this machine, as an admin.\n" +
			"If the daemon is not running, this runs one until it is interrupted.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			if err := printLink(cmd, cfg.DataDir); !errors.Is(err, terminal.ErrNoDaemon) {
				return err
			}
			return withOwnDaemon(cmd.Context(), cfg, (*app.App).Run, func(ctx context.Context, _ *app.App) error {
				if err := printLink(cmd, cfg.DataDir); err != nil {
					return err
				}
				fmt.Fprintln(cmd.ErrOrStderr(), "Pipe was not running, so it runs here until you press Ctrl-C.")
				<-ctx.Done()
				return nil
			})
		},
	}
}

func printLink(cmd *cobra.Command, dataDir string) error {
	link, err := terminal.SignInLink(dataDir)
	if err != nil {
		return err
	}
	address, err := url.Parse(link)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), link)
	fmt.Fprintf(cmd.ErrOrStderr(), "It works once, within 5 minutes. From another computer, first run: ssh -N -L %s:%s THIS_SERVER\n", address.Port(), address.Host)
	return nil
}
