package watcher

import (
	"context"
	"fmt"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/audit"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func report(ctx context.Context, s *check.Survey) (sdk.Reply, error) {
	var page show.Page
	writeVitals(&page, s)
	writeAlerts(&page, s, 10)
	writeChanges(ctx, &page, s, show.Day, 4)
	if probes, err := s.Probes(); err != nil || len(probes) > 0 {
		writeSites(&page, s, 6)
	}
	if backups, err := s.Backups(); err != nil || len(backups) > 0 {
		writeBackups(&page, s)
	}
	writeUpkeep(ctx, &page, s)
	// With no samples yet, the report goes without its chart.
	load, _ := chartReply(s, []string{"load"}, show.Day)
	return sdk.Reply{Text: page.Reply().Text, Files: load.Files}, nil
}

func writeUpkeep(ctx context.Context, page *show.Page, s *check.Survey) {
	page.Heading("Upkeep")
	switch updates, err := server.QueryUpdates.Ask(ctx, s.Call); {
	case err != nil:
		page.Item("Updates are unknown: " + show.Why(err))
	case updates.Pending == 0:
		page.Item("No updates are waiting")
	default:
		page.Item(fmt.Sprintf("%s waiting, %d for security", show.Count(updates.Pending, "update"), updates.Security))
	}
	if reboot, err := server.QueryReboot.Ask(ctx, s.Call); err == nil && !reboot.Since.IsZero() {
		page.Item("A reboot has been due for " + show.Span(s.Now.Sub(reboot.Since)))
	}
	// Without either there is nothing to forecast, and the report has said why.
	host, _ := s.Host()
	samples, _ := s.History.Samples(s.Now.Add(-history.ForecastWindow), s.Now)
	for _, disk := range host.Disks {
		if trend, filling := history.Forecast(samples, disk.Mount); filling && trend.Full < 30*show.Day {
			page.Item("At this rate, disk " + disk.Mount + " is full in about " + show.Span(trend.Full))
		}
	}
}

// auditSection leaves scoring and numbering to the core, which adds other plugins' findings.
func auditSection(ctx context.Context, s *check.Survey) (sdk.Reply, error) {
	result := audit.Run(ctx, s)
	var page show.Page
	if len(result.Unchecked) > 0 {
		page.Heading("Not checked, and so not in the score")
		page.Items(result.Unchecked, 10)
	}
	return sdk.Reply{Text: page.Reply().Text, Findings: result.Findings}, nil
}
