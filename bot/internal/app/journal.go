package app

import (
	"context"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/journal"
	"github.com/pipe-chatops/pipe/fuse"
	sdkserver "github.com/pipe-chatops/pipe/sdk/server"
)

// JournalDir returns where the journal and its backups are kept.
func JournalDir(cfg *config.Config) string { return filepath.Join(cfg.DataDir, "journal") }

// wireJournal adds undo, and returns the executors' way to the fuse.
func (a *App) wireJournal() executor.Server {
	changes := journal.New(journal.Config{
		Fuse: a.fuse, Machines: a.entryMachine, Notify: a.router.Notify, Note: a.agent.Note, Redact: a.secrets.Text, Audit: a.record, Log: a.log,
	})
	server := executor.Server{Machines: a.machine, Fuse: a.fuse, Applied: func(ctx context.Context, job gate.Job, report fuse.Report) {
		changes.Applied(ctx, job, report)
		a.web.Publisher().Sync()
	}}
	undoing := server
	undoing.Machines = a.entryMachine
	a.gate.Handle(action.KindUndo, executor.Undo{Server: undoing, Audit: a.record})
	a.router.BeforeStop = changes.Stop
	a.inspectors[string(sdkserver.QueryJournal)] = changes.Inspect
	a.addTools(changes.Tool())
	a.addCommands(changes.Commands()...)
	a.services = append(a.services, changes.Run)
	a.closers = append(a.closers, a.gate.Close)
	return server
}

// RunForTerminal is Run with nothing but the terminal chat. What the last
// process left for other chats waits for the next Run.
func (a *App) RunForTerminal(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { close(a.stopping) })
	group.Go(func() error { return a.router.Run(ctx) })
	for _, adapter := range a.adapters {
		if adapter.Platform() == terminal.Platform {
			group.Go(func() error { return adapter.Run(ctx, a.router) })
		}
	}
	return group.Wait()
}
