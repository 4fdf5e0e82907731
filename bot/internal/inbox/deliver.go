package inbox

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

const (
	// gather lets the alerts of one round of checks arrive before any is sent.
	gather = time.Second
	// More than stormBurst notices at once, or stormRate in stormWindow, are
	// summarised, at most once every summaryEvery.
	stormBurst   = 5
	stormRate    = 15
	stormWindow  = 5 * time.Minute
	summaryEvery = time.Minute
)

// event is what a notice tells of its alert.
type event string

const (
	fired        event = "fired"
	escalated    event = "escalated"
	resolved     event = "resolved"
	investigated event = "investigated"
)

type notice struct {
	id, alert int64
	event     event
	item      item
}

// pace remembers what was sent lately.
type pace struct {
	sent       []time.Time
	summarised time.Time
}

func (in *Inbox) nudge() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

func (in *Inbox) deliver(ctx context.Context) {
	var recent pace
	// The ticker picks up what quiet hours or a storm have held back.
	ticker := time.NewTicker(summaryEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(gather):
		}
		if err := in.sendDue(ctx, &recent); err != nil {
			in.Log.Error("cannot deliver alerts", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-in.wake:
		case <-ticker.C:
		}
	}
}

func (in *Inbox) sendDue(ctx context.Context, recent *pace) error {
	due, quiet, err := in.due(ctx)
	if err != nil || len(due) == 0 {
		return err
	}
	now := time.Now()
	recent.sent = slices.DeleteFunc(recent.sent, func(at time.Time) bool { return now.Sub(at) > stormWindow })
	switch raging := now.Sub(recent.summarised) < summaryEvery; {
	case len(due) <= stormBurst && len(recent.sent)+len(due) <= stormRate:
		for _, n := range due {
			message, buttons := in.present(ctx, n)
			in.Broadcast(ctx, message, buttons)
			recent.sent = append(recent.sent, now)
		}
	case raging:
		return nil
	default:
		message, buttons := summary(due)
		in.Broadcast(ctx, message, buttons)
		recent.summarised = now
	}
	_, err = in.DB.Exec(ctx, `DELETE FROM notices WHERE id <= ? AND (urgent OR NOT ?)`, due[len(due)-1].id, quiet)
	return err
}

// due lists the notices that may be sent now; in quiet hours, only critical ones.
func (in *Inbox) due(ctx context.Context) (due []notice, quiet bool, err error) {
	settings, err := in.settings(ctx)
	if err != nil {
		return nil, false, err
	}
	quiet = settings.isQuiet(time.Now().In(in.Location))
	err = in.DB.Rows(ctx, func(rows *sql.Rows) error {
		var n notice
		err := rows.Scan(&n.id, &n.alert, &n.event)
		due = append(due, n)
		return err
	}, `SELECT notices.id, alert, event FROM notices JOIN alerts ON alerts.id = alert WHERE urgent OR NOT ? ORDER BY notices.id LIMIT ?`, quiet, keepRows)
	for i := 0; i < len(due) && err == nil; i++ {
		due[i].item, err = in.byID(ctx, due[i].alert)
	}
	return due, quiet, err
}
