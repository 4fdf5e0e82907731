package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/app"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost/scaffold"
	"github.com/pipe-chatops/pipe/bot/internal/setup"
	"github.com/pipe-chatops/pipe/sdk"
)

func pluginCommand() *cobra.Command {
	create := &cobra.Command{Use: "new DIR", Short: "Start a plugin project, named after DIR", Args: cobra.ExactArgs(1), RunE: newPlugin}
	create.Flags().String("sdk", "", "build against the clone of Pipe at `PATH`")
	add := &cobra.Command{Use: "add BINARY", Short: "Show what a plugin asks for, and install it", Args: cobra.ExactArgs(1), RunE: withPlugins(addPlugin)}
	add.Flags().BoolP("yes", "y", false, "do not ask")

	plugin := &cobra.Command{
		Use: "plugin", Short: "Write, add, list and remove plugins", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	plugin.AddCommand(create, add,
		&cobra.Command{Use: "list [NAME]", Short: "List the plugins, or show what one may do", Args: cobra.MaximumNArgs(1), RunE: withPlugins(listPlugins)},
		&cobra.Command{Use: "remove NAME", Short: "Remove an added plugin and its state", Args: cobra.ExactArgs(1), RunE: withPlugins(removePlugin)},
	)
	return plugin
}

func withPlugins(run func(cmd *cobra.Command, plugins *app.Plugins, arg string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		plugins, err := app.OpenPlugins(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, plugins, strings.Join(args, "")), plugins.Close())
	}
}

func newPlugin(cmd *cobra.Command, args []string) error {
	self, _ := os.Executable() // Without it, the working directory is searched twice.
	places, failure := []string{filepath.Dir(self), ".", source}, errors.New("a plugin builds against a clone of Pipe; name one with --sdk PATH")
	if path, _ := cmd.Flags().GetString("sdk"); path != "" {
		places, failure = []string{path}, fmt.Errorf("%s is not a clone of Pipe; --sdk needs the directory with Pipe's go.mod", path)
	}
	checkout, found := scaffold.FindCheckout(places...)
	if !found {
		return failure
	}
	name, err := scaffold.Write(args[0], checkout)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Created the plugin %[1]s. Next:\n\n  cd %[2]s\n  go test .\n  CGO_ENABLED=0 go build -o %[1]s .\n  pipe plugin add ./%[1]s\n",
		name, sdk.Quote(args[0]))
	return nil
}

func addPlugin(cmd *cobra.Command, plugins *app.Plugins, path string) error {
	candidate, err := plugins.Examine(cmd.Context(), path)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "%s\n\n", candidate.Details())
	if candidate.Replaces != "" {
		fmt.Fprintf(out, "This replaces the plugin of that name (%s), and takes over its state, settings and secrets.\n", candidate.Replaces)
	}
	if yes, _ := cmd.Flags().GetBool("yes"); !yes && !setup.NewPrompter(cmd.InOrStdin(), out).Agrees(cmd.Context(), "Add it?") {
		return errors.New("nothing was added; answer y, or pass --yes")
	}
	if err := plugins.Add(cmd.Context(), candidate); err != nil {
		return err
	}
	fmt.Fprintf(out, "Added %s; no restart is needed. Keep the binary where it is, and add it again if it changes.\n", candidate.Name)
	return nil
}

func listPlugins(cmd *cobra.Command, plugins *app.Plugins, name string) error {
	text, err := plugins.Listing(cmd.Context(), name)
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), text)
	}
	return err
}

func removePlugin(cmd *cobra.Command, plugins *app.Plugins, name string) error {
	err := plugins.Remove(cmd.Context(), name)
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "Removed %s and its state. Its binary is untouched.\n", name)
	}
	return err
}
