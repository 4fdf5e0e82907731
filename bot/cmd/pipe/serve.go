package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			daemon, err := app.New(cmd.Context(), app.Options{Config: cfg, Version: version(), Build: build(cfg), LogTo: cmd.ErrOrStderr()})
			if err != nil {
				return err
			}
			return errors.Join(daemon.Run(cmd.Context()), daemon.Close())
		},
	}
}
