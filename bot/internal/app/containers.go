package app

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git"
	sdkserver "github.com/pipe-chatops/pipe/sdk/server"
)

// wireContainers connects the gate to Docker and git, for the workshop and whatever else needs them.
func (a *App) wireContainers(context.Context) error {
	a.launcher = docker.NewLauncher(a.docker, filepath.Join(a.config.DataDir, "containers.id"))
	a.wireHost()
	a.services = append(a.services, func(ctx context.Context) error {
		if err := a.launcher.Sweep(ctx); err != nil && ctx.Err() == nil {
			a.log.Warn("containers of an earlier run may be left", "error", err)
		}
		return nil
	})

	changes, workshop := executor.Server{Machines: a.machine, Fuse: a.fuse}, a.config.Workshop
	a.gate.Handle(action.KindContainer, executor.Container{
		Server: changes, Launcher: a.launcher, Timeout: workshop.ExecTimeout, Redact: a.secrets.Text,
		Images: slices.AppendSeq(slices.Clone(workshop.Images.Others), maps.Values(workshop.Images.ByKind())),
		Limits: docker.Limits{MemoryMB: workshop.MemoryMB, CPUs: workshop.CPUs, Processes: workshop.Processes},
	})
	a.gate.Handle(action.KindClone, executor.Clone{
		Server: changes, Cloner: git.Cloner{Timeout: workshop.CloneTimeout, MaxMB: workshop.CloneMaxMB}, Scratch: filepath.Join(a.config.DataDir, "clones"),
		HoldsSecret: a.secrets.HoldsSecret,
	})
	a.inspectors[string(sdkserver.QueryWorkshop)] = a.inspectWorkshop
	return nil
}

func (a *App) inspectWorkshop(ctx context.Context, _ action.Actor, _ json.RawMessage) (json.RawMessage, error) {
	w := a.config.Workshop
	answer := sdkserver.Workshop{
		Dir: w.Dir, Autonomy: w.Autonomy, Images: w.Images.ByKind(), MemoryMB: w.MemoryMB, CPUs: w.CPUs, Processes: w.Processes,
	}
	if err := a.launcher.Ready(ctx); err != nil {
		answer.NoDocker = err.Error()
	}
	return json.Marshal(answer)
}
