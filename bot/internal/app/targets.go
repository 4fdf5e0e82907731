package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/targets"
	"github.com/pipe-chatops/pipe/bot/internal/worker"
	sdkserver "github.com/pipe-chatops/pipe/sdk/server"
)

// wireTargets adds the other machines, and the workers that look into them.
func (a *App) wireTargets(context.Context) error {
	a.fleet = targets.New(targets.Config{
		DataDir: a.config.DataDir, SSHConfig: a.config.Targets.SSHConfig, Docker: a.docker,
		Local: func() executor.Machine { return a.local }, Server: a.lookedAfter,
	})
	a.gate.PinWith(a.fleet.Pin)
	// First in the list is last to close: a change that is cut off still needs its connection to be put back.
	a.closers = append([]func() error{a.fleet.Close}, a.closers...)
	a.registries[targets.Registry] = a.fleet.Edit
	a.inspectors[string(sdkserver.QueryTargets)] = a.fleet.Inspect
	a.crew = worker.New(a.agent.Work, a.fleet.Reach)
	a.addTools(append(a.fleet.Tools(), a.crew.Tool())...)
	a.addCommands(a.fleet.Commands()...)
	a.agent.AddSection(func(context.Context, action.Actor) agent.Data {
		return agent.Data{Source: "targets, for remote_exec and delegate in the tool group " + targets.Group, Text: a.fleet.Brief()}
	})
	return nil
}

// runEverywhere is /run @all. The quick targets' answers go out ahead of the reply.
func (a *App) runEverywhere(ctx context.Context, call action.Call, script string) (action.Reply, error) {
	from := call.Session.Actor().Conversation
	return a.fleet.RunAll(ctx, call.Session, script, func(reply action.Reply) {
		a.router.Tell(ctx, chat.Address{Platform: from.Platform, Chat: from.Chat, Thread: from.Thread}, chat.Reply, reply)
	})
}
