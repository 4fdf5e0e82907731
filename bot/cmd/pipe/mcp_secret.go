package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/secrets"
	"github.com/pipe-chatops/pipe/bot/internal/setup"
	"github.com/pipe-chatops/pipe/security/audit"
)

func mcpSecretCommand() *cobra.Command {
	var remove bool
	command := &cobra.Command{
		Use:   "secret NAME",
		Short: "Set the value behind ${MCP_NAME} in an MCP server's settings",
		Long: "Set the value behind ${MCP_NAME} in an MCP server's settings. It is asked for without echo,\n" +
			"or read from standard input. A running daemon uses it from its next call on.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return changeSecret(cmd, args[0], remove) },
	}
	command.Flags().BoolVar(&remove, "remove", false, "delete the secret instead")
	return command
}

func changeSecret(cmd *cobra.Command, name string, remove bool) error {
	if err := secrets.CheckName(name); err != nil {
		return err
	}
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	shell, err := app.OpenShell(cmd.Context(), cfg.DataDir)
	if err != nil {
		return err
	}
	defer shell.Close()
	store := secrets.Store{DataDir: cfg.DataDir, Audit: func(entry audit.Entry) {
		if err := shell.Audit.Append(entry); err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "pipe: the change is missing from the audit log:", err)
		}
	}}
	if remove {
		return store.Remove(shell.Actor, name)
	}
	value, err := readSecret(cmd, name)
	if err == nil {
		err = store.Set(shell.Actor, name, value)
	}
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), name, "is set. If a server was waiting for it, send /mcp reload.")
	}
	return err
}

// readSecret takes all of a pipe, since a key can have several lines.
func readSecret(cmd *cobra.Command, name string) (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		value, err := io.ReadAll(io.LimitReader(os.Stdin, 2*secrets.MaxBytes))
		return string(value), err
	}
	value := setup.NewPrompter(os.Stdin, cmd.ErrOrStderr()).AskSecret(cmd.Context(), "Value of "+name+" (not shown):")
	return value, cmd.Context().Err()
}
