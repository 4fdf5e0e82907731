package patch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
)

const (
	// rescanAfter spares the feeds a scan for every question.
	rescanAfter = 10 * time.Minute
	// patience is how long a person waits for a new scan while there is an old one.
	patience = 45 * time.Second
)

func (p *plugin) vulns(ctx context.Context, call *sdk.Call, r request) (sdk.Reply, error) {
	last := loadState(call).Report.Within(r.scope)
	if !last.At.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	page := show.Page{ForModel: r.forModel}
	report, err := p.scan(ctx, call, r.scope, rescanAfter)
	if errors.Is(err, context.DeadlineExceeded) {
		report = last
		page.Say("A new scan did not finish in time, so this is the last one.")
	} else if err != nil {
		return sdk.Reply{}, err
	}
	page.Say(verdict(report) + " " + p.age(report))
	writeFindings(&page, report, r)
	reply := page.Reply()
	if r.all && tally(report).listed > 0 {
		reply.Files = []sdk.File{{Name: "vulnerabilities.txt", MIME: "text/plain", Data: listAll(report)}}
	}
	if !r.forModel && mayChange(call.Caller) == nil {
		reply = withPatchButton(reply, report, r.scope)
	}
	return reply, nil
}

func withPatchButton(reply sdk.Reply, report scan.Report, scope scan.Scope) sdk.Reply {
	if line := strings.TrimSpace("patch " + string(scope)); tally(report).fixable > 0 {
		reply.Buttons = []sdk.Button{{Label: "Patch", Command: line}, {Label: "Show the plan", Command: line + " --dry-run"}}
	}
	return reply
}

func (p *plugin) age(report scan.Report) string {
	if age := p.now().Sub(report.At); age >= time.Minute {
		return "Scanned " + show.Span(age) + " ago."
	}
	return "Scanned just now."
}

type totals struct{ checked, listed, fixable, exploited, unfixed int }

func tally(report scan.Report) (t totals) {
	for _, subject := range report.Subjects {
		fixable := len(subject.Fixable())
		t.checked, t.listed, t.fixable = t.checked+subject.Checked, t.listed+len(subject.Findings), t.fixable+fixable
		t.unfixed += subject.Unfixed + len(subject.Findings) - fixable
		for _, f := range subject.Findings {
			if f.Exploited {
				t.exploited++
			}
		}
	}
	return t
}

func flaws(n int) string {
	if n == 1 {
		return "1 vulnerability"
	}
	return fmt.Sprintf("%d vulnerabilities", n)
}

// verdict sums a report up. It calls nothing clean that was not checked.
func verdict(report scan.Report) string {
	t := tally(report)
	unknown := slices.ContainsFunc(report.Subjects, func(s scan.Subject) bool { return s.Unknown != "" })
	var text string
	switch {
	case t.fixable > 0:
		text = flaws(t.fixable) + " can be fixed."
	case t.checked == 0 && (unknown || report.NoDocker != ""):
		text = "Unknown: nothing could be checked."
	case t.checked == 0:
		text = "There is nothing to scan."
	case unknown:
		text = fmt.Sprintf("Partly unknown: %s checked and had nothing to fix.", show.Count(t.checked, "package"))
	default:
		text = fmt.Sprintf("Nothing to fix in %s.", show.Count(t.checked, "package"))
	}
	if t.exploited > 0 {
		text += fmt.Sprintf(" Exploited in real attacks: %d.", t.exploited)
	}
	if t.unfixed > 0 {
		text += fmt.Sprintf(" Known, but with no fix yet: %d.", t.unfixed)
	}
	return text
}

// gaps says what the report does not know.
func gaps(report scan.Report) (lines []string) {
	if report.NoKEV != "" {
		lines = append(lines, "Which are exploited is unknown, as CISA's catalogue could not be read: "+report.NoKEV+".")
	}
	for _, subject := range report.Subjects {
		if subject.Unknown != "" {
			lines = append(lines, "Unknown for "+subject.Title()+": "+subject.Unknown+".")
		}
	}
	if report.NoDocker != "" {
		lines = append(lines, "Images were not scanned. "+report.NoDocker)
	}
	return lines
}

// writeFindings lists the worst subjects first. Advisories' own words are
// strangers' text, and are kept from the model.
func writeFindings(page *show.Page, report scan.Report, r request) {
	const subjectsShown, packagesShown = 8, 5
	affected := slices.DeleteFunc(slices.Clone(report.Subjects), func(s scan.Subject) bool { return len(s.Findings) == 0 })
	slices.SortStableFunc(affected, func(a, b scan.Subject) int { return a.Findings[0].Compare(b.Findings[0]) })
	cut := len(affected) > subjectsShown
	for _, subject := range affected[:min(len(affected), subjectsShown)] {
		lines := describePackages(subject.Findings, !r.forModel)
		cut = cut || len(lines) > packagesShown
		page.Heading(subject.Title())
		page.Items(lines, packagesShown)
	}
	if cut && !r.all {
		page.Say("That is only the worst: /vulns --all sends the whole list.")
	}
	if lines := gaps(report); len(lines) > 0 {
		page.Heading("Not checked")
		page.Items(lines, 10)
	}
}

// describePackages gives each package a line, about the first of its findings.
func describePackages(findings []scan.Finding, summaries bool) (lines []string) {
	count := map[[2]string]int{}
	for _, f := range findings {
		count[[2]string{f.Package.Name, f.Package.Version}]++
	}
	for _, f := range findings {
		key := [2]string{f.Package.Name, f.Package.Version}
		if count[key] == 0 {
			continue
		}
		line := describe(f, summaries)
		if count[key] > 1 {
			line += fmt.Sprintf(" It has %d more.", count[key]-1)
		}
		lines, count[key] = append(lines, line), 0
	}
	return lines
}

func describe(f scan.Finding, summary bool) string {
	text := fmt.Sprintf("%s %s: %s, %s", f.Package.Name, f.Package.Version, f.ID, f.Severity)
	if f.Ransomware {
		text += ", exploited by ransomware"
	} else if f.Exploited {
		text += ", exploited in real attacks"
	}
	if summary && f.Summary != "" {
		text += ". " + f.Summary
	}
	if f.Fix == "" {
		return text + ". No fix yet."
	}
	return text + ". Fixed in " + f.Fix + "."
}

func listAll(report scan.Report) (list []byte) {
	for _, subject := range report.Subjects {
		for _, f := range subject.Findings {
			list = fmt.Appendf(list, "%s: %s\n", subject.Title(), describe(f, true))
		}
	}
	return list
}

func clipped(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	return append(lines[:limit:limit], fmt.Sprintf("and %d more packages", len(lines)-limit))
}
