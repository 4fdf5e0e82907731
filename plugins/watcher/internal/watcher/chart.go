package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/chart"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func drawChart(_ context.Context, s *check.Survey) (sdk.Reply, error) {
	var metrics []string
	var periodText string
	for word := range strings.FieldsSeq(strings.ToLower(s.Call.Text)) {
		if word[0] >= '0' && word[0] <= '9' {
			periodText = word
		} else if !slices.Contains(metrics, word) {
			metrics = append(metrics, word)
		}
	}
	period, err := parsePeriod(periodText, history.MetricsKept)
	if err != nil {
		return sdk.Reply{}, err
	}
	return chartReply(s, metrics, period)
}

// chartReply's text gives the same figures, for where pictures are not shown.
func chartReply(s *check.Survey, metrics []string, period time.Duration) (sdk.Reply, error) {
	if len(metrics) == 0 || slices.Contains(metrics, "all") {
		metrics = []string{"load", "ram", "disk"}
	}
	figures, err := buildChart(s, metrics, period)
	if err != nil {
		return sdk.Reply{}, err
	}
	picture, err := figures.PNG()
	var page show.Page
	page.Items(summarise(figures), 20)
	return sdk.Reply{Text: page.Reply().Text, Files: []sdk.File{{Name: "chart.png", MIME: "image/png", Data: picture}}}, err
}

func buildChart(s *check.Survey, metrics []string, period time.Duration) (chart.Chart, error) {
	host, hostErr := s.Host()
	samples, err := s.History.Samples(s.Now.Add(-period), s.Now)
	if err := cmp.Or(err, hostErr); err != nil {
		return chart.Chart{}, errors.New("There is nothing to draw: " + show.Why(err) + ".")
	}
	samples = append(samples, history.SampleOf(host, s.Now))
	now := s.Now.In(s.Call.Location)
	figures := chart.Chart{Title: host.Name, From: now.Add(-period), To: now}
	for _, metric := range metrics {
		panel, known := panelOf(metric, host, samples, s.Settings)
		if !known {
			return figures, fmt.Errorf("There is no chart of %q. Choose load, cpu, ram or disk.", metric)
		}
		figures.Panels = append(figures.Panels, panel)
	}
	if len(samples) < 2 {
		return figures, errors.New("No samples have been recorded in that period yet. Each round of checks adds one.")
	}
	// A young history fills the picture instead of huddling at its edge.
	if first := samples[0].At; first.Sub(figures.From) > period/2 {
		figures.From = now.Add(-max(now.Sub(first), min(period, 5*time.Minute)))
	}
	figures.Subtitle = show.Span(now.Sub(figures.From)) + " to " + now.Format("Mon 2 Jan 15:04 (UTC-07:00)")
	return figures, nil
}

func panelOf(metric string, host server.Host, samples []history.Sample, settings check.Settings) (panel chart.Panel, known bool) {
	series := func(name string, value func(history.Sample) float64) chart.Series {
		line := chart.Series{Name: name}
		for _, sample := range samples {
			if v := value(sample); v >= 0 {
				line.Points = append(line.Points, chart.Point{At: sample.At, Value: v})
			}
		}
		return line
	}
	switch metric {
	case "load":
		panel = chart.Panel{Title: "Load", Limit: settings.LoadPerCore * float64(host.Cores)}
		panel.Series = append(panel.Series, series("on "+show.Count(host.Cores, "core"), func(s history.Sample) float64 { return s.Load }))
	case "cpu":
		panel = chart.Panel{Title: "CPU", Percent: true}
		panel.Series = append(panel.Series, series("of "+show.Count(host.Cores, "core"), func(s history.Sample) float64 { return s.CPU }))
	case "ram", "mem", "memory", "swap":
		panel = chart.Panel{Title: "Memory", Percent: true, Limit: settings.MemoryWarning}
		panel.Series = append(panel.Series, series("RAM ("+show.Bytes(host.Memory.Total)+")", func(s history.Sample) float64 { return s.Memory }))
		if host.Swap.Total > 0 {
			panel.Series = append(panel.Series, series("swap ("+show.Bytes(host.Swap.Total)+")", func(s history.Sample) float64 { return s.Swap }))
		}
	case "disk", "disks":
		panel = chart.Panel{Title: "Disk", Percent: true, Limit: settings.DiskWarning}
		for _, disk := range host.Disks {
			line := series(disk.Mount+" ("+show.Bytes(disk.Space.Total)+")", func(s history.Sample) float64 {
				if percent, mounted := s.Disks[disk.Mount]; mounted {
					return percent
				}
				return -1
			})
			if disk.Type != "tmpfs" || line.Peak().Value >= 25 {
				panel.Series = append(panel.Series, line)
			}
		}
		slices.SortStableFunc(panel.Series, func(a, b chart.Series) int { return cmp.Compare(b.Peak().Value, a.Peak().Value) })
		if len(panel.Series) > chart.MaxSeries {
			panel.Title, panel.Series = "Fullest disks", panel.Series[:chart.MaxSeries]
		}
	}
	return panel, panel.Title != ""
}

func summarise(figures chart.Chart) []string {
	var lines []string
	for _, panel := range figures.Panels {
		for _, series := range panel.Series {
			first, last, peak := series.Points[0], series.Points[len(series.Points)-1], series.Peak()
			lines = append(lines, fmt.Sprintf("%s %s: from %s to %s, peak %s on %s", panel.Title, series.Name,
				panel.Format(first.Value), panel.Format(last.Value), panel.Format(peak.Value), peak.At.In(figures.To.Location()).Format("Jan 2 15:04")))
		}
	}
	return lines
}
