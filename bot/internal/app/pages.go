package app

import (
	"context"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/pages"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
)

// wirePages adds /report and /audit, the morning report and the welcome.
func (a *App) wirePages(context.Context) error {
	all := &pages.Pages{
		DB: a.db, Location: a.config.Location(), Own: a.ownReport, Map: a.drawMap,
		// Plugins are wired later.
		Sections: func(ctx context.Context, session action.Session, page pluginhost.Page) []pluginhost.Section {
			return a.plugins.Sections(ctx, session, page)
		},
		Send: func(ctx context.Context, report pluginhost.Report) error {
			return inboxNotifier{a.inbox}.Report(ctx, report)
		},
	}
	a.addCommands(all.Commands()...)
	a.addTools(all.Tool())
	if at := a.config.Report.At; at != "off" {
		a.every(time.Minute, "send the morning report", func(ctx context.Context) error {
			return all.Morning(ctx, a.backgroundSession("report"), at, time.Now())
		})
	}
	if a.config.Report.Welcome {
		a.every(time.Minute, "send the welcome", func(ctx context.Context) error {
			if !a.router.Heard(ctx) {
				return nil
			}
			return all.Welcome(ctx, a.backgroundSession("welcome"))
		})
	}
	return nil
}

func (a *App) ownReport(ctx context.Context) []string {
	var lines []string
	for _, part := range a.reportLines {
		lines = append(lines, part(ctx)...)
	}
	used := a.models.Used(time.Now().AddDate(0, 0, -1))
	line := fmt.Sprintf("Model use yesterday: %d requests, %d tokens", used.Requests, used.Tokens())
	if used.Dollars > 0 {
		line += fmt.Sprintf(", $%.2f", used.Dollars)
	}
	return append(lines, line)
}

// drawMap returns the pictures of /map, and none if no plugin draws them.
func (a *App) drawMap(ctx context.Context, session action.Session) []action.File {
	for _, command := range a.plugins.Commands(ctx) {
		if command.Name == "map" {
			reply, _ := command.Run(ctx, action.Call{Session: session})
			return reply.Files
		}
	}
	return nil
}
