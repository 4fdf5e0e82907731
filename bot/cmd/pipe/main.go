// Pipe is a chatops bot that looks after Linux servers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	_ "github.com/pipe-chatops/pipe/bot/internal/footprint/headstart"
)

// exitConfig is EX_CONFIG, after which the systemd unit does not restart.
const exitConfig = 78

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process without waiting for a clean shutdown.
	context.AfterFunc(ctx, stop)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "pipe:", err)
	if _, isConfig := errors.AsType[*config.Error](err); isConfig {
		os.Exit(exitConfig)
	}
	os.Exit(1)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "pipe",
		Short:         "Pipe looks after Linux servers from a chat",
		Long:          "Pipe looks after Linux servers from a chat. Without a command it opens the terminal chat.",
		Version:       version(),
		RunE:          runChat,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().String("config", "", "read the settings from `FILE`")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		auditCommand(),
		checkCommand(),
		doctorCommand(),
		healthCommand(),
		initCommand(),
		mcpCommand(),
		pluginCommand(),
		redactCommand(),
		serveCommand(),
		tokenCommand(),
		undoCommand(),
		updateCommand(),
		versionCommand(),
		webCommand(),
	)
	return root
}

// loadConfig reads the file that --config names, or else the usual one.
func loadConfig(cmd *cobra.Command) (*config.Config, error) {
	path, err := cmd.Flags().GetString("config")
	if err != nil {
		return nil, err
	}
	return config.Load(path)
}
