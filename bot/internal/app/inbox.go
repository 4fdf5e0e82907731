package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/inbox"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/bot/internal/tools"
)

const investigatorRole = `You look into one alert on a Linux server before its admin has seen it.
Find the cause from evidence. Then report in at most eight short lines of plain text: what is wrong, the evidence,
and the smallest fix as exact commands. Say so if the evidence does not settle it.`

func (a *App) wireInbox(context.Context) error {
	a.inbox = inbox.New(inbox.Config{
		DB: a.db, Location: a.config.Location(), Broadcast: a.router.Broadcast, HasCommand: a.router.IsCommand,
		Changes: a.changesSince, Redact: a.secrets.Text, Log: a.log,
		ModelReady: func() bool { return a.models.Ready() == nil }, Investigate: a.investigate,
		OwnDaily: a.config.Inbox.InvestigationsPerDay, OutsideDaily: a.config.Webhook.InvestigationsPerDay,
	})
	a.addCommands(a.inbox.Commands()...)
	a.addTools(a.inbox.Tool())
	a.agent.AddSection(func(ctx context.Context, _ action.Actor) agent.Data {
		return agent.Data{Source: "open alerts; the inbox tool has their text", Text: a.inbox.Brief(ctx)}
	})
	a.services = append(a.services, a.inbox.Run)
	a.every(time.Hour, "prune the inbox", a.inbox.Prune)
	return nil
}

func (a *App) investigate(ctx context.Context, dossier string) (string, []string, error) {
	const name = "worker:alert"
	report, err := a.agent.Work(ctx, a.backgroundSession(name), agent.Job{
		Name: name, System: investigatorRole, Task: "Investigate this alert.", Data: []agent.Data{{Source: "alert", Text: dossier}},
		Tools: []action.Tool{tools.ExecuteCommand(), tools.ReadFile()},
	})
	return report.Text, report.Proposals, err
}

func (a *App) changesSince(since time.Time) []string {
	entries, err := a.fuse.Entries()
	if err != nil {
		a.log.Warn("cannot read the journal", "error", err)
	}
	var lines []string
	for _, entry := range slices.Backward(entries) {
		if !entry.Own && !entry.Time.Before(since) {
			lines = append(lines, fmt.Sprintf("%s (%s, journal entry %s)", action.Shorten(entry.Summary, 200), entry.Status, entry.ID))
		}
	}
	return lines
}

// inboxNotifier hands what plugins have to say to the inbox.
type inboxNotifier struct{ inbox *inbox.Inbox }

func (n inboxNotifier) Alert(ctx context.Context, alert pluginhost.Alert) error {
	return n.inbox.Raise(ctx, inbox.Alert{
		Source: alert.Plugin, Key: alert.Key, Level: inbox.Level(alert.Level), Kind: alert.Kind,
		Title: alert.Title, Detail: alert.Detail, Buttons: alert.Buttons, OneShot: alert.OneShot, Resolved: alert.Resolved,
	})
}

func (n inboxNotifier) Report(ctx context.Context, report pluginhost.Report) error {
	return n.inbox.Report(ctx, report.Plugin, report.Title, action.Reply{Text: report.Text, Files: report.Files, Buttons: report.Buttons})
}
