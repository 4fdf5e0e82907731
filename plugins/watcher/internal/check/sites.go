package check

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

func (r round) sites(context.Context) ([]alarm.Condition, error) {
	sites, err := r.Sites()
	if err != nil {
		return nil, err
	}
	probes, err := r.Probes()
	if err != nil {
		return nil, err
	}
	var conditions []alarm.Condition
	for _, probe := range probes {
		conditions = append(conditions, r.Site(probe)...)
		// A site that shows no certificate has not renewed it.
		if open := r.state.Board.Alarms["certificate:"+probe.Domain]; open != nil && probe.Certificate == nil && probe.Status == 0 {
			conditions = append(conditions, open.Condition)
		}
	}
	if len(sites.Problems) > 0 {
		// A site that may only have dropped out of sight has not recovered.
		for _, open := range r.state.Board.Open() {
			probed := slices.ContainsFunc(probes, func(p server.Probe) bool { return p.Domain == open.Subject })
			if open.Check == "sites" && open.Kind != "check" && !probed {
				conditions = append(conditions, open.Condition)
			}
		}
		conditions = append(conditions, alarm.Condition{
			Kind: "check", Subject: "proxies", Level: sdk.Info, FireAfter: settle,
			Title: "Pipe may not know every site", Detail: strings.Join(sites.Problems, " "), Over: "Pipe reads all proxy settings again",
		})
	}
	return conditions, nil
}

// Site judges a site's answer, its DNS and its certificate.
func (s *Survey) Site(probe server.Probe) []alarm.Condition {
	var conditions []alarm.Condition
	domain := probe.Domain
	if !probe.Up() {
		c := alarm.Condition{
			Kind: "site", Subject: domain, Level: sdk.Critical, FireAfter: settle, Over: domain + " no longer fails",
			Title: domain + " does not answer", Detail: "On the server itself, " + probe.Silent + ".",
		}
		if probe.Status != 0 {
			c.Title, c.Detail = fmt.Sprintf("%s answers with error %d", domain, probe.Status), "That is its front page, asked for on the server itself."
		}
		conditions = append(conditions, c)
	}
	if probe.Unresolved != "" {
		conditions = append(conditions, alarm.Condition{
			Kind: "dns", Subject: domain, Level: sdk.Warning, FireAfter: settle, Over: domain + " resolves again",
			Title: domain + " does not resolve", Detail: "Asked on the server, " + probe.Unresolved + ".",
		})
	}
	if c, bad := s.Certificate(probe); bad {
		conditions = append(conditions, c)
	}
	return conditions
}

// Certificate judges the certificate that a site presented, if it did.
func (s *Survey) Certificate(probe server.Probe) (c alarm.Condition, bad bool) {
	certificate := probe.Certificate
	if certificate == nil {
		return c, false
	}
	left := certificate.Expires.Sub(s.Now)
	c = alarm.Condition{
		Kind: "certificate", Subject: probe.Domain, Level: sdk.Critical,
		Title:  "The certificate of " + probe.Domain + " expires in " + show.Span(left),
		Detail: fmt.Sprintf("It is from %s and ends on %s.", certificate.Issuer, certificate.Expires.In(s.Call.Location).Format("2 Jan 2006 at 15:04")),
		Over:   "The certificate of " + probe.Domain + " is no longer a problem",
	}
	switch {
	case certificate.Invalid != "":
		c.Title = "The certificate of " + probe.Domain + " is invalid: " + certificate.Invalid
	case left <= days(s.Settings.CertificateCriticalDays):
	case left <= days(s.Settings.CertificateWarningDays):
		c.Level = sdk.Warning
	default:
		return c, false
	}
	return c, true
}

func days(n float64) time.Duration { return time.Duration(n * float64(show.Day)) }

func (r round) backups(context.Context) ([]alarm.Condition, error) {
	backups, err := r.Backups()
	var conditions []alarm.Condition
	for _, backup := range backups {
		if c, bad := r.Backup(backup); bad {
			conditions = append(conditions, c)
		}
	}
	return conditions, err
}

// Backup judges the newest file of a backup.
func (s *Survey) Backup(backup server.Backup) (c alarm.Condition, bad bool) {
	c = alarm.Condition{Kind: "backup", Subject: backup.Path, Level: sdk.Warning, Over: "The backup " + backup.Path + " is in order again"}
	switch age := s.Now.Sub(backup.Modified); {
	case backup.Problem != "":
		c.Title, c.Detail = "The backup "+backup.Path+" cannot be checked", "The reason: "+backup.Problem+"."
	case backup.Missing:
		c.Title, c.Detail = "The backup "+backup.Path+" is missing", "The path does not exist."
	case backup.Newest == "":
		c.Title, c.Detail = "The backup "+backup.Path+" is empty", "There is no file in it."
	case age > time.Duration(s.Settings.BackupMaxAge):
		c.Title, c.Detail = "The backup "+backup.Path+" is "+show.Span(age)+" old", "Its newest file is "+backup.Newest+"."
	case backup.Size == 0:
		// It may have only just been started.
		c.Title, c.Detail, c.FireAfter = "The backup "+backup.Path+" is empty", "Its newest file, "+backup.Newest+", has 0 bytes.", settle
	}
	return c, c.Title != ""
}
