// Package pages assembles /report and /audit from plugins' sections, and sends
// the report each morning. No model is involved, and a page still appears when
// a plugin is down, saying which part is missing.
package pages

import (
	"context"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/sdk"
)

// Pages is safe for concurrent use.
type Pages struct {
	Sections func(ctx context.Context, session action.Session, page pluginhost.Page) []pluginhost.Section
	// Own returns the report's lines about Pipe itself, as plain text.
	Own func(ctx context.Context) []string
	// Map draws the server for the welcome.
	Map      func(ctx context.Context, session action.Session) []action.File
	Send     func(ctx context.Context, report pluginhost.Report) error
	DB       *store.DB
	Location *time.Location
}

// Commands returns /report, /audit, and the command behind the audit's buttons.
func (p *Pages) Commands() []action.SlashCommand {
	return []action.SlashCommand{
		{Name: "report", Help: "Show the morning report now", Immediate: true, Run: func(ctx context.Context, call action.Call) (action.Reply, error) {
			return p.report(ctx, call.Session), nil
		}},
		{Name: "audit", Help: "Score the server's security, with a fix for each finding", Immediate: true, Run: p.auditCommand},
		{Name: "audit_fix", Hidden: true, AdminOnly: true, Run: p.fix},
	}
}

func (p *Pages) report(ctx context.Context, session action.Session) action.Reply {
	sections := p.Sections(ctx, session, pluginhost.PageReport)
	if len(sections) == 0 {
		sections = append(sections, pluginhost.Section{Reply: action.Reply{Text: "No plugin reports on the server. The watcher is off or not installed."}})
	}
	if lines := p.Own(ctx); len(lines) > 0 {
		text := "**Pipe**"
		for _, line := range lines {
			text += "\n- " + sdk.Escape(line)
		}
		sections = append(sections, pluginhost.Section{Reply: action.Reply{Text: text}})
	}
	return Join(sections)
}

// Join makes one page of its parts, and says which are missing.
func Join(sections []pluginhost.Section) action.Reply {
	var page action.Reply
	for _, section := range sections {
		part := section.Reply
		if section.Err != nil {
			part.Text = "⚠ " + sdk.Escape(section.Err.Error())
		}
		page.Text = strings.TrimSpace(page.Text + "\n\n" + part.Text)
		page.Verbatim = strings.Trim(page.Verbatim+"\n\n"+part.Verbatim, "\n")
		page.Files = append(page.Files, part.Files...)
		page.Buttons = append(page.Buttons, part.Buttons...)
	}
	return page
}
