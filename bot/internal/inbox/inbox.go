// Package inbox receives alerts, decides which the admins hear of and when,
// has critical ones investigated, and remembers what came of them.
//
// Everything reaches the inbox, whatever the notification settings. An alert's
// text is data: it is shown as plain text, and taints any turn that reads it.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const (
	maxOpen  = 1000
	keepRows = 5000
	keepFor  = 90 * 24 * time.Hour
	// abandonAfter closes an outside alert that is neither repeated nor resolved.
	abandonAfter = 7 * 24 * time.Hour
)

// ErrFull means that too many alerts are open to take another.
var ErrFull = fmt.Errorf("%d alerts are open already", maxOpen)

// Config holds the inbox's settings and collaborators. All are required.
type Config struct {
	DB       *store.DB
	Location *time.Location
	// Broadcast sends a message to every admin and the alert channel.
	Broadcast func(ctx context.Context, message chat.Message, buttons []action.Button)
	// HasCommand reports whether a slash command exists, so that no button is dead.
	HasCommand func(name string) bool
	// Changes describes, a line each, what Pipe has changed since a time.
	Changes func(since time.Time) []string
	Redact  func(text string) string
	Log     *slog.Logger

	// ModelReady reports whether Investigate can work.
	ModelReady  func() bool
	Investigate Investigator
	// OwnDaily and OutsideDaily limit unprompted investigations of Pipe's own
	// alerts and of other systems'.
	OwnDaily, OutsideDaily int
}

// Inbox is safe for concurrent use.
type Inbox struct {
	Config
	wake      chan struct{}
	suspected chan int64
	// mu guards each read, change and write of an item or the settings.
	mu sync.Mutex
}

// New returns an inbox. It stores alerts at once, and delivers them in Run.
func New(config Config) *Inbox {
	return &Inbox{Config: config, wake: make(chan struct{}, 1), suspected: make(chan int64, 16)}
}

// Run delivers notices and investigates until ctx ends.
func (in *Inbox) Run(ctx context.Context) error {
	var investigator sync.WaitGroup
	defer investigator.Wait()
	investigator.Go(func() { in.investigateSuspects(ctx) })
	in.deliver(ctx)
	return nil
}

// Raise records an alert. One that repeats an open alert is announced again
// only if its level has risen.
func (in *Inbox) Raise(ctx context.Context, alert Alert) error {
	alert.Title, alert.Detail = in.Redact(alert.Title), in.Redact(alert.Detail)
	in.mu.Lock()
	defer in.mu.Unlock()
	settings, err := in.settings(ctx)
	if err != nil {
		return err
	}
	open, err := in.find(ctx, `WHERE source = ? AND key = ? AND closed = 0`, alert.Source, alert.Key)
	switch {
	case err != nil:
		return err
	case len(open) == 0 && alert.Resolved:
		return nil
	case len(open) == 0:
		return in.open(ctx, alert, settings)
	case alert.Resolved:
		return in.resolve(ctx, open[0], alert.Title, settings)
	}
	it := open[0]
	risen := alert.Level.rank() > it.Level.rank()
	if !risen {
		alert.Level = it.Level
	}
	it.Alert, it.seen = alert, time.Now().Unix()
	if !risen {
		return in.save(ctx, &it, "")
	}
	// A snooze was for the problem as it was.
	settings.Snoozed = nil
	return in.announce(ctx, it, escalated, settings)
}

func (in *Inbox) open(ctx context.Context, alert Alert, settings settings) error {
	now := time.Now().Unix()
	it := item{Alert: alert, opened: now, seen: now}
	if alert.OneShot {
		it.closed = now
	}
	var open int
	if err := in.DB.Row(ctx, `SELECT count(*) FROM alerts WHERE closed = 0`).Scan(&open); err != nil {
		return fmt.Errorf("read the inbox: %w", err)
	}
	// A flood from outside must not crowd out Pipe's own alerts.
	if open >= maxOpen && (alert.Outside || open >= 2*maxOpen) {
		return ErrFull
	}
	return in.announce(ctx, it, fired, settings)
}

func (in *Inbox) announce(ctx context.Context, it item, event event, settings settings) error {
	if !settings.wants(it.Alert) || (it.Level == Info && in.suggestionsToday(ctx) >= settings.Daily) {
		return in.save(ctx, &it, "")
	}
	it.announced = time.Now().Unix()
	if err := in.save(ctx, &it, event); err != nil {
		return err
	}
	if it.Level == Critical {
		select {
		case in.suspected <- it.id:
		default: // Far more than a day's limit is waiting.
		}
	}
	return nil
}

func (in *Inbox) resolve(ctx context.Context, it item, ending string, settings settings) error {
	it.closed, it.Ending = time.Now().Unix(), cmp.Or(ending, it.Title)
	it.Changes = in.Changes(time.Unix(it.opened, 0))
	if it.announced == 0 || it.Level == Info || !settings.wants(it.Alert) {
		return in.save(ctx, &it, "")
	}
	return in.save(ctx, &it, resolved)
}

// Report records something that is no problem, such as the morning report,
// and sends it at once unless only critical alerts are wanted.
func (in *Inbox) Report(ctx context.Context, source, title string, report action.Reply) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	now, text := time.Now().Unix(), in.Redact(report.Text)
	it := item{opened: now, seen: now, closed: now}
	it.Alert = Alert{Source: source, Level: Info, Kind: reportKind, Title: in.Redact(title), Detail: action.Clip(text, 4000), OneShot: true}
	settings, err := in.settings(ctx)
	if settings.Level != onlyCritical && !settings.mutes(reportKind) {
		message := chat.Message{Purpose: chat.Alert, Blocks: []chat.Block{chat.Heading(it.Title), chat.Markdown(text)}}
		for _, file := range report.Files {
			message.Files = append(message.Files, chat.File(file))
		}
		in.Broadcast(ctx, message, report.Buttons)
	}
	return errors.Join(err, in.save(ctx, &it, ""))
}

const reportKind = "report"

// Open counts the open alerts of each level.
func (in *Inbox) Open(ctx context.Context) (map[Level]int, error) {
	items, err := in.find(ctx, `WHERE closed = 0`)
	counts := map[Level]int{}
	for _, it := range items {
		counts[it.Level]++
	}
	return counts, err
}

// Prune closes abandoned alerts and forgets old ones.
func (in *Inbox) Prune(ctx context.Context) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	now := time.Now()
	quiet, err := in.find(ctx, `WHERE closed = 0 AND seen < ?`, now.Add(-abandonAfter).Unix())
	for _, it := range quiet {
		if it.Outside {
			it.closed, it.Ending = now.Unix(), "Its sender has not mentioned it for a week"
			err = errors.Join(err, in.save(ctx, &it, ""))
		}
	}
	_, deleteErr := in.DB.Exec(ctx, `DELETE FROM alerts WHERE closed > 0 AND (closed < ? OR id <= (SELECT max(id) FROM alerts) - ?)`,
		now.Add(-keepFor).Unix(), keepRows)
	return errors.Join(err, deleteErr)
}

func (in *Inbox) suggestionsToday(ctx context.Context) (count int) {
	err := in.DB.Row(ctx, `SELECT count(*) FROM alerts WHERE level = ? AND announced >= ?`, Info, in.midnight()).Scan(&count)
	if err != nil {
		in.Log.Warn("cannot count today's suggestions", "error", err)
	}
	return count
}

func (in *Inbox) midnight() int64 {
	year, month, day := time.Now().In(in.Location).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, in.Location).Unix()
}
