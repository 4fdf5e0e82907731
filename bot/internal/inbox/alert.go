package inbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// Level is how much an alert matters.
type Level string

// The levels. An unknown one counts as Warning.
const (
	Info     Level = "info"
	Warning  Level = "warning"
	Critical Level = "critical"
)

func (l Level) rank() int {
	switch l {
	case Info:
		return 0
	case Critical:
		return 2
	default:
		return 1
	}
}

// Alert is a problem, or its end. Its text is plain and untrusted.
type Alert struct {
	// Key names the problem within Source, and ties a resolution to it.
	Source string `json:"source"`
	Key    string `json:"key"`
	Level  Level  `json:"level"`
	// Kind is what people mute, and what the buttons are chosen by.
	Kind    string          `json:"kind,omitempty"`
	Title   string          `json:"title"`
	Detail  string          `json:"detail,omitempty"`
	Buttons []action.Button `json:"buttons,omitempty"`
	// OneShot marks an event, which will never be resolved.
	OneShot  bool `json:"one_shot,omitempty"`
	Resolved bool `json:"-"`
	// Outside marks an alert from another system.
	Outside bool `json:"outside,omitempty"`
}

// item is an alert with its history. Once closed it is an incident.
type item struct {
	Alert
	Findings  string   `json:"findings,omitempty"`
	Proposals []string `json:"proposals,omitempty"`
	// Ending is the resolution's own title, and Changes what Pipe changed meanwhile.
	Ending  string   `json:"ending,omitempty"`
	Changes []string `json:"changes,omitempty"`

	id int64
	// These are Unix seconds, and zero for "not yet".
	opened, seen, closed, announced, investigated int64
}

func (it item) lasted() string { return span(time.Duration(it.closed-it.opened) * time.Second) }

func (it item) age() string { return span(time.Since(time.Unix(it.opened, 0))) }

func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	default:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	}
}

// find returns the items that the end of a SELECT statement chooses.
func (in *Inbox) find(ctx context.Context, clause string, args ...any) ([]item, error) {
	var items []item
	err := in.DB.Rows(ctx, func(rows *sql.Rows) error {
		var it item
		var content []byte
		if err := rows.Scan(&it.id, &it.opened, &it.seen, &it.closed, &it.announced, &it.investigated, &content); err != nil {
			return err
		}
		err := json.Unmarshal(content, &it)
		items = append(items, it)
		return err
	}, `SELECT id, opened, seen, closed, announced, investigated, content FROM alerts `+clause, args...)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	return items, nil
}

func (in *Inbox) byID(ctx context.Context, id int64) (item, error) {
	items, err := in.find(ctx, `WHERE id = ?`, id)
	if err != nil {
		return item{}, err
	}
	if len(items) == 0 {
		return item{}, fmt.Errorf("There is no alert %d. /news lists them.", id)
	}
	return items[0], nil
}

// named returns the item whose number a person typed.
func (in *Inbox) named(ctx context.Context, number string) (item, error) {
	id, err := strconv.ParseInt(strings.TrimPrefix(number, "#"), 10, 64)
	if err != nil {
		return item{}, fmt.Errorf("%q is not an alert's number. /news lists them.", action.Shorten(number, 20))
	}
	return in.byID(ctx, id)
}

// save stores an item, giving a new one its id, and queues a notice of the
// event unless that is empty.
func (in *Inbox) save(ctx context.Context, it *item, event event) error {
	content, err := json.Marshal(it)
	if err != nil {
		return err
	}
	err = in.DB.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `
			INSERT OR REPLACE INTO alerts (id, source, key, level, opened, seen, closed, announced, investigated, content)
			VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
			it.id, it.Source, it.Key, it.Level, it.opened, it.seen, it.closed, it.announced, it.investigated, content).Scan(&it.id)
		if err == nil && event != "" {
			_, err = tx.ExecContext(ctx, `INSERT INTO notices (alert, event, urgent) VALUES (?, ?, ?)`, it.id, event, it.Level == Critical)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("store the alert: %w", err)
	}
	if event != "" {
		in.nudge()
	}
	return nil
}
