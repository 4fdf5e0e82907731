package app

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/policy"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// PluginStateDir lies beside the data directory, which plugins' users cannot enter.
func PluginStateDir(cfg *config.Config) string { return cfg.DataDir + "-plugins" }

// hostConfig holds what it takes to start plugins, with or without the daemon.
func hostConfig(cfg *config.Config, db *store.DB, box *sandbox.Sandbox, log *slog.Logger) (pluginhost.Config, error) {
	self, err := os.Executable()
	if err != nil {
		return pluginhost.Config{}, fmt.Errorf("find Pipe's own directory: %w", err)
	}
	return pluginhost.Config{
		BinDir: filepath.Dir(self), StateRoot: PluginStateDir(cfg), DB: db, Sandbox: box, Log: log,
		Observe: cfg.Security.Observe, Location: cfg.Location(),
		Settings: func(name string) (json.RawMessage, bool) {
			plugin := cfg.Plugin(name)
			return plugin.Settings, plugin.Enabled
		},
	}, nil
}

func (a *App) wirePlugins(ctx context.Context) error {
	host, err := hostConfig(a.config, a.db, a.sandbox, a.log)
	if err != nil {
		return err
	}
	host.Taken, host.Redact, host.Audit, host.Notifier = a.takenNames(ctx), a.secrets.Text, a.record, inboxNotifier{a.inbox}
	host.Ask = func(ctx context.Context, _ action.Actor, instructions, text string) (string, error) {
		return a.models.Ask(ctx, instructions, text)
	}
	a.plugins = pluginhost.New(host)
	a.addCommands(a.plugins.ListCommand())
	// Secrets are kept in even where security.redact is off, which concerns only the model and the chat.
	a.gate.Handle(action.KindFetch, &executor.Fetch{
		// Wikipedia refuses a client that does not name a product and an address.
		UserAgent:   "Pipe/" + a.version + " (+https://github.com/pipe-chatops/pipe)",
		HoldsSecret: a.secrets.HoldsSecret, Credentials: a.plugins.Credentials,
	})
	a.closers = append(a.closers, func() error { a.plugins.Close(); return nil })
	a.tools = append(a.tools, func() []action.Tool { return a.plugins.Tools(ctx) })
	a.commands = append(a.commands, a.plugins.Commands)
	a.services = append(a.services, func(ctx context.Context) error {
		if chat.Sleep(ctx, chat.ConnectFirst) {
			a.plugins.Run(ctx, a.backgroundSession)
		}
		return nil
	})
	installed, err := a.plugins.Installed(ctx)
	if err != nil {
		return err
	}
	hints, err := a.config.CheckPlugins(installed)
	a.config.Hints = append(a.config.Hints, hints...)
	return err
}

// takenNames lists the tools and commands that have been wired so far. The
// tools' schemas take milliseconds to derive, so their names come later.
func (a *App) takenNames(ctx context.Context) func() pluginhost.Names {
	tools, commands := a.allTools(), a.router.CommandNames(ctx)
	return func() pluginhost.Names {
		names := pluginhost.Names{Tools: []string{"load_tools"}, Commands: commands}
		for _, tool := range tools {
			names.Tools = append(names.Tools, tool.Spec().Name)
		}
		return names
	}
}

// backgroundSession is for work that no person started. It can only read.
func (a *App) backgroundSession(via string) action.Session {
	return a.gate.Session(action.Actor{
		Conversation: action.Conversation{Platform: "pipe", Person: "daemon"}, Role: policy.Admin, Origin: policy.Background, Via: via,
	}, nil, nil)
}
