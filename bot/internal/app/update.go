package app

import (
	"context"
	"fmt"
	"os"

	"github.com/pipe-chatops/pipe/bot/internal/update"
)

func (a *App) wireUpdate(context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find Pipe's own binary: %w", err)
	}
	updater := update.Updater{self, "update"}
	if a.config.File != "" {
		updater = append(updater, "--config", a.config.File)
	}
	a.inspectors[update.Query] = a.build.Inspect
	a.addTools(updater.Tool())
	a.addCommands(updater.Command())
	return nil
}
