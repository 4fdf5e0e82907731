package app

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/attachment"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/outbox"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/bot/internal/router"
)

// wireConversations builds the way of a message: router, agent, gate, outbox.
func (a *App) wireConversations(ctx context.Context) error {
	a.people = people.New(slices.Collect(maps.Values(a.config.People)))
	approvals := broker.New(a.db, a.config.Limits.ApprovalExpiry)
	security := a.config.Security
	a.gate = gate.New(gate.Config{
		Autonomy: security.Autonomy, Observe: security.Observe, TwoPerson: security.TwoPerson, Hostname: a.hostname(),
		Broker: approvals, People: a.people, Audit: a.record, Redactor: a.secrets, Log: a.log,
	})
	a.outbox = outbox.New(a.db, a.log)
	a.closers = append(a.closers, func() error { a.outbox.Close(); return nil })

	err := a.wireModels(ctx)
	if err != nil {
		return err
	}
	a.agent, err = agent.New(ctx, agent.Options{
		Model: a.models, Tools: a.allTools, Redact: a.secrets.Text, DB: a.db, Retention: a.config.Conversations.Retention(),
		Observe: security.Observe, Host: a.describeHost, Location: a.config.Location(), MaxSteps: a.config.Model.MaxSteps, Log: a.log,
	})
	if err != nil {
		return err
	}
	a.every(time.Hour, "purge old conversations", a.agent.Purge)

	attachments := attachment.Reader{Dir: filepath.Join(a.config.DataDir, "uploads"), Transcribe: a.models.Transcribe, Audit: a.record}
	a.every(time.Hour, "purge old uploads", attachments.Purge)

	a.router = router.New(router.Config{
		DB: a.db, People: a.people, Gate: a.gate, Broker: approvals, Agent: a.agent, Sender: a.outbox, Attachments: attachments,
		Commands: a.allCommands, Hints: func() []string { return a.config.Hints }, Redact: a.secrets.Text, Audit: a.record, Log: a.log,
	})
	a.gate.AnnounceTo(a.router)
	a.services = append(a.services, a.router.Run)
	return nil
}

func (a *App) allTools() []action.Tool {
	var all []action.Tool
	for _, list := range a.tools {
		all = append(all, list()...)
	}
	return all
}

func (a *App) allCommands(ctx context.Context) []action.SlashCommand {
	var all []action.SlashCommand
	for _, list := range a.commands {
		all = append(all, list(ctx)...)
	}
	return all
}
