// Package app assembles the daemon. Each feature is wired in a file of its
// own, and holds no logic that belongs in the feature's package.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/footprint"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/inbox"
	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
	"github.com/pipe-chatops/pipe/bot/internal/outbox"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/bot/internal/router"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/skill"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/bot/internal/update"
	"github.com/pipe-chatops/pipe/bot/internal/worker"
	"github.com/pipe-chatops/pipe/security/audit"
)

// Options configures a daemon.
type Options struct {
	Config  *config.Config
	Version string
	Build   update.Build
	// LogTo receives the log, with secrets redacted.
	LogTo io.Writer
}

// App is the daemon.
type App struct {
	config  *config.Config
	version string
	build   update.Build
	started time.Time
	log     *slog.Logger
	secrets secrets
	// stopping is closed when the shutdown begins.
	stopping chan struct{}

	db     *store.DB
	audit  *audit.Log
	people *people.Roster
	gate   *gate.Gate
	outbox *outbox.Outbox
	router *router.Router
	models *providers.Set
	agent  *agent.Agent
	server
	launcher *docker.Launcher
	inbox    *inbox.Inbox
	recorded tally
	skills   *skill.Library
	crew     *worker.Crew
	plugins  *pluginhost.Host
	web      *web.Site

	// Features add to these while they are wired, and never afterwards.
	inspectors  executor.Inspectors
	registries  executor.Registries
	tools       []func() []action.Tool
	commands    []func(context.Context) []action.SlashCommand
	reportLines []func(context.Context) []string
	adapters    []chat.Adapter
	services    []func(context.Context) error
	closers     []func() error
}

// New locks the data directory and wires everything, but starts nothing. The
// caller must Close the result.
func New(ctx context.Context, options Options) (*App, error) {
	a := &App{
		config: options.Config, version: options.Version, build: options.Build, started: time.Now(), stopping: make(chan struct{}),
		secrets: newSecrets(options.Config), inspectors: executor.Inspectors{}, registries: executor.Registries{},
	}
	a.services = append(a.services, footprint.Keep)
	a.log = slog.New(a.secrets.Handler(slog.NewTextHandler(options.LogTo, &slog.HandlerOptions{Level: a.config.Level()})))
	// Of two tools or commands with one name the first counts, so plugins come last.
	for _, wire := range []func(context.Context) error{
		a.wireStorage,
		a.wireConversations,
		a.wireServer,
		a.wireInventory,
		a.wireContainers,
		a.wireTargets,
		a.wireMemory,
		a.wireSkills,
		a.wireSchedule,
		a.wireStatus,
		a.wirePages,
		a.wireTerminal,
		a.wireTelegram,
		a.wireSlack,
		a.wireInbox,
		a.wireWebhook,
		a.wireGateway,
		a.wireWeb,
		a.wireMCP,
		a.wireUpdate,
		a.wireSystemd,
		a.wirePlugins,
		a.wireSkillCommands,
	} {
		if err := wire(ctx); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	return a, nil
}

// Run serves until ctx ends or a service fails, and returns when all have stopped.
func (a *App) Run(ctx context.Context) error {
	if err := a.router.Recover(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { close(a.stopping) })
	// It returns at once, and must come before the terminal can ask it for a link.
	if err := a.web.Run(ctx, a.router); err != nil {
		return err
	}
	for _, service := range a.services {
		group.Go(func() error {
			if err := service(ctx); ctx.Err() == nil {
				return err
			}
			return nil
		})
	}
	a.log.Info("Pipe is running", "version", a.version, "data_dir", a.config.DataDir, "config", a.config.File)
	for _, hint := range a.config.Hints {
		a.log.Info(hint)
	}
	defer a.log.Info("Pipe has stopped")
	return group.Wait()
}

// Close releases everything, newest first.
func (a *App) Close() error {
	var errs []error
	for _, closer := range slices.Backward(a.closers) {
		errs = append(errs, closer())
	}
	a.closers = nil
	return errors.Join(errs...)
}

func (a *App) addTools(tools ...action.Tool) {
	a.tools = append(a.tools, func() []action.Tool { return tools })
}

func (a *App) addCommands(commands ...action.SlashCommand) {
	a.commands = append(a.commands, func(context.Context) []action.SlashCommand { return commands })
}

func (a *App) addAdapter(ctx context.Context, adapter chat.Adapter) error {
	a.adapters = append(a.adapters, adapter)
	a.services = append(a.services, func(ctx context.Context) error {
		if err := adapter.Run(ctx, a.router); err != nil {
			return fmt.Errorf("%s: %w", adapter.Platform(), err)
		}
		return nil
	})
	return a.outbox.Add(ctx, adapter)
}

// every adds a service that does a chore at intervals, and logs its failures.
func (a *App) every(interval time.Duration, name string, chore func(context.Context) error) {
	a.services = append(a.services, func(ctx context.Context) error {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-ticker.C:
			}
			if err := chore(ctx); err != nil && ctx.Err() == nil {
				a.log.Warn("a chore failed", "chore", name, "error", err)
			}
		}
	})
}
