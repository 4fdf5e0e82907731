package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/update"
)

// The linker sets these in a build from the Makefile.
var release, commit, source string

func build(cfg *config.Config) update.Build {
	return update.Build{Source: cmp.Or(cfg.Update.Source, source), Commit: commit}
}

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "pipe", version()) },
	}
}
