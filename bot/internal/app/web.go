package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web"
	"github.com/pipe-chatops/pipe/bot/internal/chat/web/publish"
	"github.com/pipe-chatops/pipe/bot/internal/people"
)

// wireWeb keeps the page out of a.adapters, where it would count as connected while it is off.
func (a *App) wireWeb(ctx context.Context) error {
	a.web = web.New(web.Config{
		Publish: publish.Config{
			Settings: a.config.Web, DataDir: a.config.DataDir, Host: a.config.Host, Observe: a.config.Security.Observe, Launcher: a.launcher,
		},
		Machine: a.hostname(), Retention: a.config.Conversations.Retention(), DB: a.db, Router: a.router, RoleOf: a.people.Role,
		Journal: a.fuse.Entries, Models: a.models, Redact: a.secrets.Text, Audit: a.record, Log: a.log,
		Secrets: a.mcpSecrets(),
	})
	// Work that ends during the shutdown still has a person behind it.
	lasting := context.WithoutCancel(ctx)
	a.people.AddPlatform(web.Platform, func(id string) people.Member { return a.web.Member(lasting, id) })
	a.router.AlertAlso = func() []chat.Address { return a.web.AlertAddresses(lasting) }
	a.registries[publish.RegistryName] = a.web.Publisher().Registry
	a.addCommands(a.web.Command())
	for _, adapter := range a.adapters {
		if server, ok := adapter.(*terminal.Server); ok {
			server.SignInLink = a.web.SignInLink
		}
	}
	a.closers = append(a.closers, a.web.Close)
	if err := a.outbox.Add(ctx, a.web); err != nil || a.config.Web.Listen == "" {
		return err
	}
	listener, err := a.listen("web.listen", a.config.Web.Listen)
	if err != nil {
		return err
	}
	a.web.ServedAt(listener.Addr())
	a.serveOn("web.listen", listener, a.web.LocalHandler())
	return nil
}
