package watcher

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	maxDisksShown  = 8
	maxAlertsShown = 40
	// inodesWorthShowing is the percentage from which a disk's line mentions them.
	inodesWorthShowing = 50
)

func status(_ context.Context, s *check.Survey) (sdk.Reply, error) {
	var page show.Page
	writeVitals(&page, s)
	writeAlerts(&page, s, 5)
	return page.Reply(), nil
}

func systemStats(ctx context.Context, s *check.Survey, _ struct{}) (sdk.Reply, error) {
	page := show.Page{ForModel: true}
	writeVitals(&page, s)
	page.Heading("Busiest and largest processes")
	processes, err := server.QueryProcesses.Ask(ctx, s.Call)
	if err != nil {
		page.Item("Unknown: " + show.Why(err))
	}
	for _, p := range processes {
		page.Item(fmt.Sprintf("%s (pid %d): %.0f%% of a core, %s", p.Name, p.PID, p.CPU, show.Bytes(p.Memory)))
	}
	writeAlerts(&page, s, maxAlertsShown)
	return page.Reply(), nil
}

func writeVitals(page *show.Page, s *check.Survey) {
	host, err := s.Host()
	if err != nil {
		page.Say("The server cannot be measured: " + show.Why(err) + ".")
		return
	}
	page.Heading(host.Name)
	page.Item(fmt.Sprintf("%s, kernel %s, up %s", host.OS, host.Kernel, show.Span(s.Now.Sub(host.BootedAt))))
	page.Item(fmt.Sprintf("CPU: %s of %s, load %.2f %.2f %.2f", show.Percent(host.CPU), show.Count(host.Cores, "core"), host.Load[0], host.Load[1], host.Load[2]))
	swap := "no swap"
	if host.Swap.Total > 0 {
		swap = "swap " + show.Usage(host.Swap)
	}
	page.Item("Memory: " + show.Usage(host.Memory) + ", " + swap)
	var disks []string
	for _, disk := range host.Disks {
		line := "Disk " + disk.Mount + ": " + show.Usage(disk.Space)
		crowded := disk.Inodes.Percent() >= inodesWorthShowing
		if crowded || page.ForModel {
			line += ", inodes " + show.Percent(disk.Inodes.Percent())
		}
		if crowded || page.ForModel || disk.Type != "tmpfs" || disk.Space.Percent() >= 25 {
			disks = append(disks, line)
		}
	}
	page.Items(disks, maxDisksShown)
	if host.Systemd {
		page.Item("Services: " + describeUnits(s))
	}
	if host.Docker {
		page.Item("Containers: " + describeContainers(s))
	}
}

func describeUnits(s *check.Survey) string {
	units, err := s.Units()
	if err != nil {
		return "unknown (" + show.Why(err) + ")"
	}
	var running int
	var failed []string
	for _, unit := range units {
		if unit.Detail == "running" {
			running++
		} else if unit.State == "failed" || unit.Detail == "auto-restart" {
			failed = append(failed, unit.Name)
		}
	}
	return fmt.Sprintf("%d running", running) + naming(failed, "failed")
}

func describeContainers(s *check.Survey) string {
	containers, err := s.Containers()
	if err != nil {
		return "unknown (" + show.Why(err) + ")"
	}
	var running int
	var troubled, stopped []string
	for _, c := range containers {
		switch {
		case c.State == "restarting" || c.State == "running" && c.Health == "unhealthy":
			troubled = append(troubled, c.Name)
		case c.State == "running":
			running++
		default:
			stopped = append(stopped, c.Name)
		}
	}
	return fmt.Sprintf("%d running", running) + naming(troubled, "unhealthy or restarting") + naming(stopped, "stopped")
}

func naming(names []string, state string) string {
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(", %d %s (%s)", len(names), state, show.List(names, 4))
}

func writeAlerts(page *show.Page, s *check.Survey, limit int) {
	state, err := check.LoadState(s.Call)
	var lines []string
	for _, a := range state.Board.Open() {
		lines = append(lines, describeAlarm(a, s.Now))
	}
	if len(lines) == 0 {
		page.Say(noAlerts(s, state, err))
		return
	}
	page.Heading("Open alerts")
	page.Items(lines, limit)
}

func describeAlarm(a alarm.Alarm, now time.Time) string {
	return fmt.Sprintf("%s: %s (for %s)", a.Level, a.Title, show.Span(now.Sub(a.Since)))
}

// noAlerts never lets a watcher that is not running pass for a healthy server.
func noAlerts(s *check.Survey, state check.State, err error) string {
	switch {
	case err != nil:
		return "The alerts are unknown: " + err.Error() + "."
	case strings.EqualFold(string(s.Settings.Interval), `"off"`):
		return "No alerts, because the checks are off (plugins.watcher.interval)."
	case state.LastRound.IsZero():
		return "No alerts yet: the first round of checks is still to come."
	default:
		return "No open alerts; checked " + show.Span(s.Now.Sub(state.LastRound)) + " ago."
	}
}

func alerts(_ context.Context, s *check.Survey) (sdk.Reply, error) {
	var page show.Page
	state, err := check.LoadState(s.Call)
	var lines []string
	for _, a := range state.Board.Open() {
		lines = append(lines, fmt.Sprintf("%s. %s [%s]", describeAlarm(a, s.Now), a.Detail, a.Key()))
	}
	if len(lines) == 0 {
		page.Say(noAlerts(s, state, err))
		return page.Reply(), nil
	}
	page.Heading(show.Count(len(lines), "open alert"))
	page.Items(lines, maxAlertsShown)
	page.Say("Checked " + show.Span(s.Now.Sub(state.LastRound)) + " ago. To stop watching one for good, add its [key] to ignore under [plugins.watcher].")
	return page.Reply(), nil
}
