package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/gateway"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/bot/internal/tokens"
)

func (a *App) wireGateway(ctx context.Context) error {
	server := gateway.New(gateway.Config{
		Version: a.version, Gate: a.gate, Broker: a.router.Broker, Agent: a.agent, Tokens: tokens.Store{DB: a.db},
		Command: a.router.Command, Redact: a.secrets.Text, Log: a.log,
	})
	a.people.AddPlatform(gateway.Platform, func(id string) people.Member { return people.Member{Role: server.Role(ctx, id)} })
	listener, err := gateway.Listen(a.config.DataDir)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, func() error { _ = listener.Close(); return nil }) // Serve may have closed it.
	a.services = append(a.services, func(ctx context.Context) error { return server.Serve(ctx, listener) })
	if a.config.Gateway.Listen == "" {
		return nil
	}
	return a.serveHTTP("gateway.listen", a.config.Gateway.Listen, server.Handler())
}
