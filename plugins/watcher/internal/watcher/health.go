package watcher

import (
	"context"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	good = "✓ "
	bad  = "✗ "
)

func health(_ context.Context, s *check.Survey) (sdk.Reply, error) {
	var page show.Page
	page.Heading("Server")
	if host, err := s.Host(); err != nil {
		page.Item(bad + "Not checked: " + show.Why(err))
	} else {
		writeResources(&page, s, host)
	}
	writeSites(&page, s, 40)
	writeBackups(&page, s)
	state, _ := check.LoadState(s.Call) // /alerts explains an unreadable state.
	for _, a := range state.Board.Open() {
		if a.Kind == "check" {
			page.Say(a.Title + ". " + a.Detail)
		}
	}
	return page.Reply(), nil
}

func writeResources(page *show.Page, s *check.Survey, host server.Host) {
	conditions := s.Settings.Heeded(check.Resources(host, s.Settings))
	for _, c := range conditions {
		page.Item(bad + c.Title)
	}
	if len(conditions) == 0 {
		page.Item(good + "Disks, memory and load raise no alert")
	}
	if host.Systemd {
		page.Item("Services: " + describeUnits(s))
	}
	if host.Docker {
		page.Item("Containers: " + describeContainers(s))
	}
}

func writeSites(page *show.Page, s *check.Survey, limit int) {
	page.Heading("Sites")
	probes, err := s.Probes()
	var troubled, fine []string
	for _, probe := range probes {
		if conditions := s.Settings.Heeded(s.Site(probe)); len(conditions) > 0 {
			troubled = append(troubled, bad+titles(conditions))
		} else {
			fine = append(fine, good+probe.Domain+": "+describeProbe(probe, s))
		}
	}
	switch {
	case err != nil:
		page.Item(bad + "Not checked: " + show.Why(err))
	case len(probes) == 0:
		page.Item("None found in the settings of nginx, Caddy, Apache or Traefik.")
	}
	page.Items(append(troubled, fine...), max(limit, len(troubled)))
	sites, _ := s.Sites() // The probes fail for the same reason.
	page.Items(sites.Problems, 3)
}

func titles(conditions []alarm.Condition) string {
	var all []string
	for _, c := range conditions {
		all = append(all, c.Title)
	}
	return strings.Join(all, ". ")
}

func describeProbe(probe server.Probe, s *check.Survey) string {
	text := fmt.Sprintf("%d in %d ms", probe.Status, probe.Took.Milliseconds())
	if probe.Status == 0 {
		text = probe.Silent
	}
	switch c := probe.Certificate; {
	case c == nil:
	case c.Invalid != "":
		text += ", certificate invalid: " + c.Invalid
	default:
		text += ", certificate for " + show.Span(c.Expires.Sub(s.Now))
	}
	return text
}

func writeBackups(page *show.Page, s *check.Survey) {
	page.Heading("Backups")
	backups, err := s.Backups()
	switch {
	case err != nil:
		page.Item(bad + "Not checked: " + show.Why(err))
	case len(backups) == 0:
		page.Item("None is watched. Tell Pipe where they are, or set backups under [plugins.watcher].")
	}
	for _, backup := range backups {
		if c, isBad := s.Backup(backup); isBad {
			page.Item(bad + c.Title + ". " + c.Detail)
		} else {
			page.Item(fmt.Sprintf("%s%s: %s old, %s", good, backup.Path, show.Span(s.Now.Sub(backup.Modified)), show.Bytes(uint64(backup.Size))))
		}
	}
}
