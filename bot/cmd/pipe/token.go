package main

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/tokens"
	"github.com/pipe-chatops/pipe/security/policy"
)

func tokenCommand() *cobra.Command {
	var role string
	add := &cobra.Command{
		Use: "add NAME", Short: "Print a new token, which cannot be shown again", Args: cobra.ExactArgs(1),
		RunE: withTokens(func(cmd *cobra.Command, all tokens.Store, args []string) (string, error) {
			value, err := all.Add(cmd.Context(), args[0], policy.Role(role))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), value)
			}
			return "token add " + args[0] + " as " + role, err
		}),
	}
	add.Flags().StringVar(&role, "role", string(policy.Viewer), "admin, who may ask for changes, or viewer")
	command := &cobra.Command{Use: "token", Short: "Manage the tokens of the MCP gateway"}
	command.AddCommand(add, &cobra.Command{
		Use: "list", Short: "List the tokens", Args: cobra.NoArgs,
		RunE: withTokens(func(cmd *cobra.Command, all tokens.Store, _ []string) (string, error) {
			list, err := all.List(cmd.Context())
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tROLE\tCREATED")
			for _, token := range list {
				fmt.Fprintf(table, "%s\t%s\t%s\n", token.Name, token.Role, token.Created.Format(time.DateOnly))
			}
			return "", errors.Join(err, table.Flush())
		}),
	}, &cobra.Command{
		Use: "revoke NAME", Short: "Revoke a token at once", Args: cobra.ExactArgs(1),
		RunE: withTokens(func(cmd *cobra.Command, all tokens.Store, args []string) (string, error) {
			return "token revoke " + args[0], all.Revoke(cmd.Context(), args[0])
		}),
	})
	return command
}

// withTokens opens the database beside any running daemon, and audits the
// change that work describes.
func withTokens(work func(*cobra.Command, tokens.Store, []string) (change string, err error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		shell, err := app.OpenShell(cmd.Context(), cfg.DataDir)
		if err != nil {
			return err
		}
		defer shell.Close()
		change, err := work(cmd, tokens.Store{DB: shell.DB}, args)
		if err != nil || change == "" {
			return err
		}
		return shell.Record(change)
	}
}
