package patch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/feed"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
)

const (
	alertKind = "vulnerability"
	// maxNewAlerts spreads the first scan of a neglected server over several rounds.
	maxNewAlerts = 10
)

// watch is the periodic job.
func (p *plugin) watch(ctx context.Context, call *sdk.Call) error {
	s, err := loadSettings(call)
	if err != nil {
		return err
	}
	if _, err := p.scan(ctx, call, "", time.Duration(s.MaxAge)); err != nil {
		return err
	}
	var failure error
	err = p.update(call, func(s *state) { failure = errors.Join(s.resolveAlerts(ctx, call), s.raiseAlerts(ctx, call)) })
	return errors.Join(failure, err)
}

// urgent gathers the findings that deserve an alert, by their subject's title.
func urgent(report scan.Report) (titles []string, findings map[string][]scan.Finding) {
	findings = map[string][]scan.Finding{}
	for _, subject := range report.Subjects {
		for _, f := range subject.Findings {
			if title := subject.Title(); f.Urgent() {
				if findings[title] == nil {
					titles = append(titles, title)
				}
				findings[title] = append(findings[title], f)
			}
		}
	}
	return titles, findings
}

func alertKey(title string) string { return "vulns:" + title[max(0, len(title)-200):] }

// raiseAlerts opens one alert for each subject, and announces what is added to it later.
func (s *state) raiseAlerts(ctx context.Context, call *sdk.Call) error {
	titles, findings := urgent(s.Report)
	sent := 0
	for _, title := range titles {
		told, open := s.Alerted[title]
		fresh := slices.DeleteFunc(findings[title], func(f scan.Finding) bool { return slices.Contains(told, alertedAs(f)) })
		if len(fresh) == 0 || sent == maxNewAlerts {
			continue
		}
		alert := sdk.Alert{
			Key: alertKey(title), Level: sdk.Warning, Kind: alertKind, Title: flaws(len(fresh)) + " to fix in " + title,
			Detail: strings.Join(clipped(describePackages(fresh, true), 5), "\n"),
		}
		if slices.ContainsFunc(fresh, func(f scan.Finding) bool { return f.Exploited }) {
			alert.Level = sdk.Critical
		}
		if open {
			alert.Key, alert.OneShot, alert.Title = alert.Key+":"+alertedAs(fresh[0]), true, "Another "+alert.Title
		}
		if err := call.Alert(ctx, alert); err != nil {
			return err
		}
		sent++
		for _, f := range fresh {
			s.Alerted[title] = append(s.Alerted[title], alertedAs(f))
		}
	}
	return nil
}

// alertedAs makes a flaw new again once it is being exploited.
func alertedAs(f scan.Finding) string { return fmt.Sprint(f.ID, ":", f.Exploited) }

// resolveAlerts ends the alerts of subjects that are known to be mended or gone.
func (s *state) resolveAlerts(ctx context.Context, call *sdk.Call) error {
	_, findings := urgent(s.Report)
	for title := range s.Alerted {
		unsure := s.Report.NoKEV != "" || s.Report.NoDocker != "" && strings.HasPrefix(title, "image ") ||
			slices.ContainsFunc(s.Report.Subjects, func(subject scan.Subject) bool {
				return subject.Unknown != "" && (subject.Title() == title && (subject.Checked == 0 || s.Report.Incomplete) || subject.Name == "" && subject.Kind != scan.Server)
			})
		if findings[title] != nil || unsure {
			continue
		}
		if err := call.Alert(ctx, sdk.Alert{Key: alertKey(title), Resolved: true}); err != nil {
			return err
		}
		delete(s.Alerted, title)
	}
	return nil
}

const neverScanned = "unknown, as there has been no full scan; /vulns makes one"

// The sections show the last scan and start none, so they send nothing anywhere.
func (p *plugin) reportSection(_ context.Context, call *sdk.Call) (sdk.Reply, error) {
	var page show.Page
	page.Heading("Vulnerabilities")
	report := loadState(call).Report
	if report.At.IsZero() {
		page.Item(neverScanned)
		return page.Reply(), nil
	}
	page.Item(verdict(report) + " " + p.age(report))
	page.Items(gaps(report), 3)
	return withPatchButton(page.Reply(), report, ""), nil
}

func (p *plugin) auditSection(_ context.Context, call *sdk.Call) (sdk.Reply, error) {
	var page show.Page
	report := loadState(call).Report
	if report.At.IsZero() {
		page.Say("Vulnerabilities: " + neverScanned + ".")
		return page.Reply(), nil
	}
	page.Say("Vulnerabilities: " + p.age(report))
	page.Items(gaps(report), 3)
	reply := page.Reply()
	classes := []struct {
		severity sdk.Severity
		title    string
		ids, at  []string
	}{{severity: sdk.High, title: "Exploited vulnerabilities"}, {severity: sdk.High, title: "Critical or high vulnerabilities"}, {severity: sdk.Medium, title: "Other vulnerabilities"}}
	for _, subject := range report.Subjects {
		for _, f := range subject.Fixable() {
			class := &classes[2]
			if f.Exploited {
				class = &classes[0]
			} else if f.Severity >= feed.High {
				class = &classes[1]
			}
			class.ids, class.at = append(class.ids, f.ID), slices.Compact(append(class.at, subject.Title()))
		}
	}
	for _, class := range classes {
		if len(class.ids) > 0 {
			reply.Findings = append(reply.Findings, sdk.Finding{
				Severity: class.severity, Title: fmt.Sprintf("%s with a fix: %d", class.title, len(class.ids)),
				Detail: show.List(class.ids, 3) + " in " + show.List(class.at, 3) + ".", Fix: "Run /patch, or the security_patch tool.",
			})
		}
	}
	return reply, nil
}
