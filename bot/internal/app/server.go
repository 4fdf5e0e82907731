package app

import (
	"context"
	"path/filepath"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/inventory"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/targets"
	"github.com/pipe-chatops/pipe/bot/internal/tools"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// server is the machine that Pipe runs on.
type server struct {
	sandbox   *sandbox.Sandbox
	fuse      *fuse.Fuse
	local     executor.Machine
	docker    *docker.Engine
	inventory *inventory.Inventory
	fleet     *targets.Fleet
	// host is set if local is only a container on it.
	host executor.Machine
}

// wireServer connects the gate to the local machine, and adds the core tools.
func (a *App) wireServer(context.Context) (err error) {
	if a.sandbox, err = sandbox.New(sandbox.Config{Mode: sandbox.Mode(a.config.Security.Sandbox)}); err != nil {
		return err
	}
	if a.fuse, err = fuse.Open(fuse.Options{Dir: JournalDir(a.config), KeepWithin: a.config.Limits.KeepWithin, Stopping: a.stopping}); err != nil {
		return err
	}
	local := &runner.Local{JobsDir: filepath.Join(a.config.DataDir, "jobs"), Sandbox: a.sandbox}
	a.local = executor.Machine{Runner: local, Facts: Facts(a.config)}
	if a.build.Source != "" {
		// Its origin decides what an update installs.
		a.local.Facts.Pipe.Installed = append(a.local.Facts.Pipe.Installed, withRealPaths(filepath.Join(a.build.Source, ".git"))...)
	}
	a.local.Facts.POSIX = !local.HasBash()
	a.local.Fuse = a.fuse.Local(runner.Shell{Machine: local, Facts: a.local.Facts})

	changes := a.wireJournal()
	limits := a.config.Limits
	a.gate.Handle(action.KindCommand, executor.Command{Server: changes, ReadTimeout: limits.ReadTimeout, ChangeTimeout: limits.ChangeTimeout, Redact: a.secrets.Text})
	a.gate.Handle(action.KindReadFile, executor.ReadFile{Machines: a.machine})
	a.gate.Handle(action.KindWriteFile, executor.WriteFile{Server: changes})
	a.gate.Handle(action.KindRegistry, executor.RegistryChange{Server: changes, DataDir: a.config.DataDir, Registries: a.registries})
	a.gate.Handle(action.KindInspect, a.inspectors)

	a.addTools(tools.ExecuteCommand(), tools.ReadFile(), tools.WriteFile(), tools.ChangeDirectory())
	a.addCommands(tools.Run(a.runEverywhere))
	return nil
}
