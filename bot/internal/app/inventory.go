package app

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/inventory"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/fuse"
)

// wireInventory lets plugins inspect the machine, and tells the classifier and the fuse its sites.
func (a *App) wireInventory(ctx context.Context) error {
	host := a.config.Host
	a.docker = docker.New("")
	a.closers = append(a.closers, a.docker.Close)
	a.inventory = inventory.New(inventory.Options{
		Root: host.Root, Loopback: host.Address, Engine: a.docker, Journalled: a.journalled,
		Run: func(ctx context.Context, argv ...string) (string, error) {
			return runner.OutputOf(ctx, host.Root, argv...)
		},
	})
	for name, answer := range a.inventory.Queries() {
		a.inspectors[name] = func(ctx context.Context, _ action.Actor, args json.RawMessage) (json.RawMessage, error) {
			return answer(ctx, args)
		}
	}
	a.local.Facts.ServedDomains = func() []string { return a.inventory.Domains(ctx) }
	a.local.Fuse.Sites = a.inventory.SiteCheck()
	return nil
}

// journalled explains only a change made within moments of Pipe's own, so that
// one journal entry does not excuse whatever happens to the file later.
func (a *App) journalled(path string, changed time.Time) bool {
	entries, _ := a.fuse.Entries() // An unreadable journal explains nothing.
	return slices.ContainsFunc(entries, func(entry fuse.Entry) bool {
		after := changed.Sub(entry.Time)
		return (entry.Target == "" || entry.Target == action.HostTarget) && slices.Contains(entry.Paths, path) && after > -2*time.Second && after < 3*time.Minute
	})
}
