package outbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const (
	// keepFor limits how long a message waits, and how long one can be edited.
	keepFor          = 7 * 24 * time.Hour
	maxUnsavedPlaces = 2000
)

// place is what has been delivered under a key.
type place struct {
	// Texts holds the platform's id of each text part, and Files the hash of
	// each file.
	Texts []string `json:"texts,omitempty"`
	Files []string `json:"files,omitempty"`
}

// disk mirrors the queues in the database. A failed write is logged and
// otherwise ignored: the news that the disk is full has to get out too.
type disk struct {
	db  *store.DB
	log *slog.Logger

	mu      sync.Mutex
	unsaved map[string]place
	warned  time.Time
	pruned  time.Time
}

func (d *disk) load(ctx context.Context, platform string) ([]*item, error) {
	d.prune(ctx)
	var items []*item
	err := d.db.Rows(ctx, func(rows *sql.Rows) error {
		it := &item{to: chat.Address{Platform: platform}, done: make(chan struct{})}
		var message []byte
		var created int64
		if err := rows.Scan(&it.row, &it.to.Chat, &it.to.Thread, &it.key, &message, &it.partsSent, &created); err != nil {
			return err
		}
		it.queued = time.Unix(created, 0)
		if err := json.Unmarshal(message, &it.message); err != nil {
			it.message, it.partsSent = chat.Say("A message for this chat was damaged on disk. /history shows what ran."), 0
		}
		items = append(items, it)
		return nil
	}, `SELECT id, chat, thread, key, message, parts_sent, created FROM outbox WHERE platform = ? ORDER BY id`, platform)
	return items, err
}

// save stores an item's current form, unless that is progress.
func (d *disk) save(ctx context.Context, it *item) {
	if it.message.Purpose == chat.Progress {
		d.remove(ctx, it)
		return
	}
	message, err := json.Marshal(it.message)
	var row int64
	if err == nil {
		err = d.db.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
			return tx.QueryRowContext(ctx, `INSERT OR REPLACE INTO outbox (id, platform, chat, thread, key, message, created)
				VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?) RETURNING id`,
				it.row, it.to.Platform, it.to.Chat, it.to.Thread, it.key, message, it.queued.Unix()).Scan(&row)
		})
	}
	if err == nil {
		it.row = row
	}
	d.note(err)
}

func (d *disk) advance(ctx context.Context, it *item) {
	if it.row != 0 {
		_, err := d.db.Exec(ctx, `UPDATE outbox SET parts_sent = ? WHERE id = ?`, it.partsSent, it.row)
		d.note(err)
	}
}

func (d *disk) remove(ctx context.Context, it *item) {
	if it.row != 0 {
		_, err := d.db.Exec(ctx, `DELETE FROM outbox WHERE id = ?`, it.row)
		d.note(err)
		it.row = 0
	}
}

func placeName(it *item) string {
	return fmt.Sprintf("%q", []string{it.to.Platform, it.to.Chat, it.to.Thread, it.key})
}

func (d *disk) place(ctx context.Context, it *item) place {
	d.mu.Lock()
	at, ok := d.unsaved[placeName(it)]
	d.mu.Unlock()
	if ok {
		return at
	}
	var encoded []byte
	err := d.db.Row(ctx, `SELECT place FROM outbox_places WHERE name = ?`, placeName(it)).Scan(&encoded)
	if err == nil {
		err = json.Unmarshal(encoded, &at)
	}
	if !errors.Is(err, sql.ErrNoRows) {
		d.note(err)
	}
	return at
}

func (d *disk) setPlace(ctx context.Context, it *item, at place) {
	encoded, err := json.Marshal(at)
	if err == nil {
		_, err = d.db.Exec(ctx, `INSERT OR REPLACE INTO outbox_places (name, place, updated) VALUES (?, ?, ?)`,
			placeName(it), encoded, time.Now().Unix())
	}
	d.note(err)
	d.prune(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.unsaved, placeName(it))
	if err != nil {
		if len(d.unsaved) >= maxUnsavedPlaces {
			clear(d.unsaved)
		}
		d.unsaved[placeName(it)] = at
	}
}

func (d *disk) prune(ctx context.Context) {
	if !d.due(&d.pruned, time.Hour) {
		return
	}
	before := time.Now().Add(-keepFor).Unix()
	_, placesErr := d.db.Exec(ctx, `DELETE FROM outbox_places WHERE updated < ?`, before)
	_, err := d.db.Exec(ctx, `DELETE FROM outbox WHERE created < ?`, before)
	d.note(errors.Join(placesErr, err))
}

func (d *disk) note(err error) {
	if err != nil && d.due(&d.warned, time.Minute) {
		d.log.Error("the outbox cannot use the database; messages are sent from memory and a restart may lose or repeat them", "error", err)
	}
}

// due reports whether the interval has passed since *last, and then renews it.
func (d *disk) due(last *time.Time, interval time.Duration) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(*last) < interval {
		return false
	}
	*last = time.Now()
	return true
}
