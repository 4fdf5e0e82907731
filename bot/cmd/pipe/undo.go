package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/fuse"
)

func undoCommand() *cobra.Command {
	var yes, list bool
	var dataDir string
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Revert a change, also while the daemon is down",
		Long:  "Shows what undoing a journal entry would do, and asks. Without an id it takes the latest change, whoever made it.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := undoConfig(cmd, dataDir)
			if err != nil {
				return err
			}
			options := terminal.Options{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr(), Only: "/journal 50"}
			if yes {
				options.In = strings.NewReader("yes\n")
			}
			if list {
				return joinOrServe(cmd.Context(), cfg, options, (*app.App).RunForTerminal)
			}
			journal, err := fuse.Open(fuse.Options{Dir: app.JournalDir(cfg)})
			if err != nil {
				return err
			}
			entry, err := entryToUndo(journal, args)
			if err != nil {
				return err
			}
			options.Only = "/undo " + entry.ID
			if err := joinOrServe(cmd.Context(), cfg, options, (*app.App).RunForTerminal); err != nil {
				return err
			}
			if now, err := journal.Entry(entry.ID); err != nil || now.Status != fuse.Undone || entry.Status == fuse.Undone {
				return fmt.Errorf("change %s was not undone", entry.ID)
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "approve the preview without asking")
	cmd.Flags().BoolVar(&list, "list", false, "list the journal and change nothing")
	cmd.Flags().StringVar(&dataDir, "data-dir", "", "use the journal in `DIR` and read no config, for when that is broken")
	return cmd
}

func undoConfig(cmd *cobra.Command, dataDir string) (*config.Config, error) {
	if dataDir == "" {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return nil, fmt.Errorf("%w\nTo undo without the config, add --data-dir, which for root is usually /var/lib/pipe", err)
		}
		return cfg, nil
	}
	cfg, err := config.Load(os.DevNull)
	if err != nil {
		return nil, err
	}
	if cfg.DataDir, err = filepath.Abs(dataDir); err != nil {
		return nil, err
	}
	if _, err := os.Stat(app.JournalDir(cfg)); err != nil {
		return nil, fmt.Errorf("%s is not Pipe's data directory: %w", dataDir, err)
	}
	return cfg, nil
}

func entryToUndo(journal *fuse.Fuse, args []string) (fuse.Entry, error) {
	if len(args) == 1 {
		return journal.Entry(strings.ToLower(args[0]))
	}
	entries, err := journal.Entries()
	if err != nil {
		return fuse.Entry{}, err
	}
	// A change that a dead daemon left running is the likeliest reason to be here.
	i := slices.IndexFunc(entries, func(e fuse.Entry) bool { return (e.Undoable || e.Status == fuse.Running) && e.Undoes == "" })
	if i < 0 {
		return fuse.Entry{}, errors.New("there is no change that can be undone; pipe undo --list shows the journal")
	}
	return entries[i], nil
}
