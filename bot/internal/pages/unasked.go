package pages

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/sdk"
)

const (
	// catchUp is how late the morning report still goes out after Pipe was down.
	catchUp  = 3 * time.Hour
	punctual = 5 * time.Minute
)

// Morning sends the report if its time of day, as in "07:00", has lately passed
// and it has not gone out since. Call it every minute.
func (p *Pages) Morning(ctx context.Context, session action.Session, at string, now time.Time) error {
	clock, err := time.Parse("15:04", at)
	if err != nil {
		return fmt.Errorf("the report's time: %w", err)
	}
	year, month, day := now.In(p.Location).Date()
	due := time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, p.Location)
	// A report that was due before Pipe's first start has not been missed.
	settled := ""
	if now.Sub(due) > punctual {
		settled = due.Format(time.DateOnly)
	}
	if _, err := p.DB.Exec(ctx, `INSERT OR IGNORE INTO sent_pages (page, occasion) VALUES ('morning', ?)`, settled); err != nil {
		return err
	}
	if now.Before(due) || now.Sub(due) > catchUp {
		return nil
	}
	return p.once(ctx, "morning", due.Format(time.DateOnly), func() pluginhost.Report {
		page := p.report(ctx, session)
		return pluginhost.Report{Title: "Morning report, " + due.Format("Monday 2 January"), Text: page.Text, Files: page.Files, Buttons: page.Buttons}
	})
}

// Welcome sends a first look at the server, once: its map, its score and the
// three fixes that matter most.
func (p *Pages) Welcome(ctx context.Context, session action.Session) error {
	return p.once(ctx, "welcome", "once", func() pluginhost.Report {
		a, err := p.audit(ctx, session)
		if err != nil {
			return pluginhost.Report{}
		}
		return pluginhost.Report{Title: "A first look at this server", Text: a.text(fixButtons, sdk.Escape), Files: p.Map(ctx, session), Buttons: a.buttons()}
	})
}

// once claims the occasion before it writes, so that a page which brings Pipe
// down is not tried again at every start. An empty page is not sent.
func (p *Pages) once(ctx context.Context, page, occasion string, write func() pluginhost.Report) error {
	claimed, err := p.DB.Exec(ctx, `INSERT INTO sent_pages (page, occasion) VALUES (?1, ?2)
		ON CONFLICT (page) DO UPDATE SET occasion = ?2 WHERE occasion != ?2`, page, occasion)
	if err != nil || claimed == 0 {
		return err
	}
	report := write()
	if err = ctx.Err(); err == nil && report.Text != "" {
		report.Plugin = "pipe"
		err = p.Send(ctx, report)
	}
	if err != nil {
		_, released := p.DB.Exec(ctx, `UPDATE sent_pages SET occasion = '' WHERE page = ?`, page)
		return errors.Join(err, released)
	}
	return nil
}
