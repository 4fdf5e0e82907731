package watcher

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
)

// parsePeriod reads "90m", "24h", "3d" or "1w". Nothing means a day.
func parsePeriod(text string, longest time.Duration) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" || text == "yesterday" {
		return show.Day, nil
	}
	unit := map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': show.Day, 'w': 7 * show.Day}[text[len(text)-1]]
	count, err := strconv.ParseUint(text[:len(text)-1], 10, 32)
	switch {
	case err != nil || unit == 0 || count == 0:
		return 0, fmt.Errorf("%q is not a period. Write one such as 90m, 24h or 3d.", text)
	case time.Duration(count) > longest/unit:
		return 0, fmt.Errorf("That history goes back %s at most. Ask for a shorter period.", show.Span(longest))
	default:
		return time.Duration(count) * unit, nil
	}
}

func changes(ctx context.Context, s *check.Survey) (sdk.Reply, error) {
	period, err := parsePeriod(s.Call.Text, history.SnapshotsKept)
	if err != nil {
		return sdk.Reply{}, err
	}
	var page show.Page
	writeChanges(ctx, &page, s, period, 15)
	return page.Reply(), nil
}

// writeChanges shows up to limit changes of each category.
func writeChanges(ctx context.Context, page *show.Page, s *check.Survey, period time.Duration, limit int) {
	live, unread := s.Snapshot(ctx)
	since := s.Now.Add(-period)
	all, known := s.History.Changes(since, live)
	span := "in the last " + show.Span(period)
	if known.After(since) {
		span = "since history began, " + show.Span(s.Now.Sub(known)) + " ago"
	}
	switch {
	case known.IsZero():
		page.Say("There is no history of changes yet. The first round of checks takes a snapshot to compare with.")
		return
	case len(all) == 0:
		page.Say("Nothing changed " + span + ".")
	default:
		page.Say(show.Count(len(all), "change") + " " + span + ". Times say when each was noticed.")
	}
	for _, category := range history.Categories() {
		var lines []string
		for _, change := range all {
			if change.Category == category {
				lines = append(lines, change.String()+" · "+noticed(change.Noticed, s))
			}
		}
		if len(lines) > 0 {
			page.Heading(string(category))
			page.Items(lines, limit)
		}
	}
	for _, category := range history.Categories() {
		if err := unread[category]; err != nil {
			page.Say(fmt.Sprintf("%s could not be compared with now: %s.", category, show.Why(err)))
		}
	}
}

func noticed(at time.Time, s *check.Survey) string {
	if at.IsZero() {
		return "just now"
	}
	return at.In(s.Call.Location).Format("Jan 2 15:04")
}

type historyArgs struct {
	Period string `json:"period,omitempty" jsonschema:"such as 6h or 3d; 24h by default"`
	Chart  string `json:"chart,omitempty" jsonschema:"load, cpu, ram, disk or all: also send the person that chart"`
}

func serverHistory(ctx context.Context, s *check.Survey, args historyArgs) (sdk.Reply, error) {
	period, err := parsePeriod(args.Period, history.SnapshotsKept)
	if err != nil {
		return sdk.Reply{}, err
	}
	page := show.Page{ForModel: true}
	writeChanges(ctx, &page, s, period, 60)
	period = min(period, history.MetricsKept)
	page.Heading("Metrics")
	if figures, err := buildChart(s, []string{"load", "cpu", "ram", "disk"}, period); err != nil {
		page.Item(err.Error())
	} else {
		page.Items(summarise(figures), 20)
	}
	if args.Chart == "" {
		return page.Reply(), nil
	}
	drawn, err := chartReply(s, strings.Fields(strings.ToLower(args.Chart)), period)
	if err != nil {
		page.Say("No chart was sent: " + err.Error())
	} else {
		page.Say("The person has been sent the chart.")
	}
	return sdk.Reply{Text: page.Reply().Text, Files: drawn.Files}, nil
}
