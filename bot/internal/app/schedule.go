package app

import (
	"context"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/schedule"
	"github.com/pipe-chatops/pipe/security/policy"
)

// wireSchedule adds routines, reminders and crontabs.
func (a *App) wireSchedule(context.Context) error {
	scheduler := schedule.New(schedule.Config{
		DataDir: a.config.DataDir, DB: a.db, Location: a.config.Location(), Work: a.crew.Work, CheckTarget: a.fleet.Check,
		Session: func(owner action.Conversation) action.Session { return a.sessionFor(owner, policy.Background, "") },
		Send: func(ctx context.Context, key string, to action.Conversation, message chat.Message, buttons []action.Button) {
			message.Buttons = a.router.Buttons(ctx, buttons)
			a.outbox.Put(key, chat.Address{Platform: to.Platform, Chat: to.Chat, Thread: to.Thread}, message)
		},
		SamePerson: a.people.Same, Redact: a.secrets.Text, HoldsSecret: a.secrets.HoldsSecret, Audit: a.record, Log: a.log,
	})
	a.registries[schedule.Registry] = scheduler.Edit
	a.addTools(scheduler.Tools()...)
	a.addCommands(scheduler.Commands()...)
	a.reportLines = append(a.reportLines, scheduler.ReportLines)
	a.services = append(a.services, scheduler.Run)
	return nil
}
