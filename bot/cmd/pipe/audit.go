package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/security/audit"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Work with the audit log",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name what to do: pipe audit verify")
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check the audit log's hash chain",
		Long:  "Check that no line of the audit log was changed, removed or inserted.\nFILE is a rotated or copied log; the default is audit.log in the data directory.",
		Args:  cobra.MaximumNArgs(1),
		RunE:  verifyAudit,
	})
	return cmd
}

func verifyAudit(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		args = []string{filepath.Join(cfg.DataDir, audit.FileName)}
	}
	path, out := args[0], cmd.OutOrStdout()
	summary, err := audit.Verify(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no audit log at %s; Pipe creates it when it first starts", path)
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case summary.Entries == 0:
		fmt.Fprintf(out, "%s has no entries yet.\n", path)
	default:
		fmt.Fprintf(out, "%s is intact up to its last entry, on line %d, whose hash is %s.\n", path, summary.Entries, summary.Head)
	}
	if summary.Torn {
		fmt.Fprintln(out, "It ends in part of a line, as after a crash. Pipe closes that line when it next writes.")
	}
	return nil
}
