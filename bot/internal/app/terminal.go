package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/chat/terminal"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/security/policy"
)

func (a *App) wireTerminal(ctx context.Context) error {
	server, err := terminal.Listen(a.config.DataDir)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, func() error { server.Close(); return nil })
	// Whoever can open the socket is root or the daemon's own user.
	a.people.AddPlatform(terminal.Platform, func(string) people.Member { return people.Member{Role: policy.Admin} })
	return a.addAdapter(ctx, server)
}
