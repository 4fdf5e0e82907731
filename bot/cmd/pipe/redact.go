package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/security/redact"
)

func redactCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "redact",
		Short:   "Copy standard input to standard output with secrets hidden",
		Long:    "Copy standard input to standard output, with secrets replaced by [REDACTED: kind].\nThis is the filter that tool results pass through, and it also hides the secrets in Pipe's own settings.",
		Example: "  journalctl -u shop | pipe redact",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			// A filter has nothing to shut down, and may be waiting for input.
			signal.Reset(os.Interrupt, syscall.SIGTERM)
			return redact.New(cfg.Secrets()...).Copy(cmd.OutOrStdout(), cmd.InOrStdin())
		},
	}
}
