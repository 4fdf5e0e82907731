package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/update"
)

func updateCommand() *cobra.Command {
	var check bool
	var to string
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Build the newest version from Pipe's own clone, and switch to it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			if check {
				offer, err := build(cfg).Check(cmd.Context())
				if err == nil && offer.From == offer.To {
					offer.Log = "Pipe is up to date."
				}
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), offer.Log)
				}
				return err
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			return update.Installer{
				Build: build(cfg), BinDir: filepath.Dir(self), DataDir: cfg.DataDir, ConfigFile: cfg.File, Out: cmd.OutOrStdout(),
			}.Apply(cmd.Context(), to)
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "list what is new and change nothing")
	cmd.Flags().StringVar(&to, "to", "", "stop at this `COMMIT` of the origin's branch")
	return cmd
}
