package app

import (
	"context"

	"github.com/pipe-chatops/pipe/addons"
	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/mcp"
	mcpsecrets "github.com/pipe-chatops/pipe/bot/internal/mcp/secrets"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
)

// wireMCP adds other people's MCP servers. Pipe's own is the gateway.
func (a *App) wireMCP(ctx context.Context) error {
	client := mcp.New(mcp.Config{
		MCP: a.config.MCP, DataDir: a.config.DataDir, Observe: a.config.Security.Observe, Catalogue: addons.Files(),
		Secrets: a.mcpSecrets(), Redactor: a.secrets.Redactor, DB: a.db, Launcher: a.launcher, Log: a.log,
		Plugins: func() *pluginhost.Host { return a.plugins },
	})
	client.HideSecrets()
	a.registries[mcp.Registry] = client.Edit
	a.gate.Handle(action.KindService, client)
	a.tools = append(a.tools, func() []action.Tool { return client.Tools(ctx) })
	a.commands = append(a.commands, func(context.Context) []action.SlashCommand {
		client.HideSecrets() // Any command's output could hold one that has just been set.
		return []action.SlashCommand{client.Command()}
	})
	// A service and not a closer, so that the plugin is still there to take leave of the servers.
	a.services = append(a.services, func(ctx context.Context) error {
		<-ctx.Done()
		client.Close()
		return nil
	})
	return nil
}

func (a *App) mcpSecrets() mcpsecrets.Store {
	return mcpsecrets.Store{DataDir: a.config.DataDir, Getenv: a.config.Getenv, Hide: a.secrets.Add, Audit: a.record}
}
