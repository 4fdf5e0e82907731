package pluginhost

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Page is a command that the core assembles from plugins' sections.
type Page string

// The pages.
const (
	PageStatus Page = "status"
	PageReport Page = "report"
	PageAudit  Page = "audit"
)

// Section is one plugin's part of a page.
type Section struct {
	Plugin string
	// Reply has only Text, Verbatim, Files and Buttons.
	Reply    action.Reply
	Findings []Finding
	// Err says why the part is missing, which the page must show.
	Err error
}

// Finding is one weakness for the security audit, in plain text.
type Finding struct {
	// Severity is "high", "medium" or "low".
	Severity           string
	Title, Detail, Fix string
}

// Sections collects a page's parts at once, Pipe's own first. They can only read.
func (h *Host) Sections(ctx context.Context, session action.Session, page Page) []Section {
	all, err := h.plugins(ctx)
	if err != nil {
		return []Section{{Plugin: "plugins", Err: err}}
	}
	// What a plugin that never started would have added is unknown, so /status names it.
	all = slices.DeleteFunc(all, func(p *plugin) bool {
		wanted := slices.Contains(p.manifest.GetSections(), string(page)) || p.broken != nil && page == PageStatus
		return !p.enabled || !wanted
	})
	limit := 2 * time.Minute
	if page == PageStatus {
		limit = 30 * time.Second
	}
	sections := make([]Section, len(all))
	var collecting sync.WaitGroup
	for i, p := range all {
		sections[i] = Section{Plugin: p.name, Err: p.broken}
		if p.broken != nil {
			continue
		}
		collecting.Go(func() {
			ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the %s plugin did not answer within %s", p.name, limit))
			defer cancel()
			s, from := &sections[i], action.Call{Session: session.Background("plugin:" + p.name)}
			s.Reply, s.Findings, s.Err = h.call(ctx, p, &wire.Start{Kind: wire.Start_KIND_SECTION, Name: string(page)}, from)
			s.Reply.Outcome = nil
		})
	}
	collecting.Wait()
	return sections
}

func (c *call) findings(encoded []*wire.Finding) []Finding {
	var findings []Finding
	for _, f := range first(encoded, maxFindings) {
		severity := f.GetSeverity()
		if severity != "high" && severity != "low" {
			severity = "medium"
		}
		findings = append(findings, Finding{
			Severity: severity, Title: c.line(f.GetTitle(), maxTitle),
			Detail: c.text(f.GetDetail(), maxDetail), Fix: c.text(f.GetFix(), maxDetail),
		})
	}
	return findings
}
