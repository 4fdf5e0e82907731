package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
)

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Fail unless the daemon is running, for a container's health check",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			if !terminal.Listening(cfg.DataDir) {
				return fmt.Errorf("no daemon is listening in %s; look at its log, or run pipe doctor", cfg.DataDir)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Pipe is running.")
			return nil
		},
	}
}
