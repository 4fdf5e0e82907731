package app

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/security/policy"
)

// PluginStateDir lies beside the data directory, which plugins' users cannot enter.
func PluginStateDir(cfg *config.Config) string { return cfg.DataDir + "-plugins" }

func (a *App) wirePlugins(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find Pipe's own directory: %w", err)
	}
	a.plugins = pluginhost.New(pluginhost.Config{
		BinDir: filepath.Dir(self), StateRoot: PluginStateDir(a.config), DB: a.db, Sandbox: a.sandbox, Taken: a.takenNames(ctx),
		Observe: a.config.Security.Observe, Location: a.config.Location(),
		Redact: a.secrets.Text, Audit: a.record, Notifier: inboxNotifier{a.inbox}, Log: a.log,
		Settings: func(name string) (json.RawMessage, bool) {
			plugin := a.config.Plugin(name)
			return plugin.Settings, plugin.Enabled
		},
		Ask: func(ctx context.Context, _ action.Actor, instructions, text string) (string, error) {
			return a.models.Ask(ctx, a.secrets.Text(instructions), a.secrets.Text(text))
		},
	})
	a.closers = append(a.closers, func() error { a.plugins.Close(); return nil })
	a.tools = append(a.tools, func() []action.Tool { return a.plugins.Tools(ctx) })
	a.commands = append(a.commands, a.plugins.Commands)
	a.services = append(a.services, func(ctx context.Context) error {
		a.plugins.Run(ctx, a.backgroundSession)
		return nil
	})
	return nil
}

// takenNames lists the tools and commands that have been wired so far.
func (a *App) takenNames(ctx context.Context) pluginhost.Names {
	names := pluginhost.Names{Tools: []string{"load_tools"}, Commands: a.router.CommandNames(ctx)}
	for _, tool := range a.allTools() {
		names.Tools = append(names.Tools, tool.Spec().Name)
	}
	return names
}

// backgroundSession is for work that no person started. It can only read.
func (a *App) backgroundSession(via string) action.Session {
	return a.gate.Session(action.Actor{
		Conversation: action.Conversation{Platform: "pipe", Person: "daemon"}, Role: policy.Admin, Origin: policy.Background, Via: via,
	}, nil, nil)
}
