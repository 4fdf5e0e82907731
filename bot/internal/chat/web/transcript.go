package web

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

// Each device keeps its newest messages, up to both of these.
const (
	keptMessages = 300
	keptBytes    = 32 << 20
)

// nextRevision follows the clock, so it also grows once the newest message has been purged.
const nextRevision = `max(?1, (SELECT coalesce(max(revision), 0) + 1 FROM web_messages WHERE device = ?2))`

var errGone = errors.New("that message is no longer kept")

// transcript keeps what each device's page shows, so that it outlasts a
// reload, a lost connection and a restart.
type transcript struct {
	db        *store.DB
	retention time.Duration
}

// entry is a stored message.
type entry struct {
	ID       int64           `json:"id"`
	Revision int64           `json:"revision"`
	Time     int64           `json:"time"`
	Shown    json.RawMessage `json:"shown"`
}

// add returns 0, and stores nothing, if the device is gone or has used the nonce before.
func (t transcript) add(ctx context.Context, device, nonce string, message shown, files []chat.File) (id int64, err error) {
	now := time.Now()
	err = t.db.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `INSERT INTO web_messages (device, revision, created, nonce, shown, files)
			SELECT id, `+nextRevision+`, ?3, nullif(?4, ''), ?5, ?6 FROM web_devices WHERE id = ?2 ON CONFLICT DO NOTHING RETURNING id`,
			now.UnixMicro(), device, now.UnixMilli(), nonce, encode(message), encode(files)).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM web_messages WHERE created < ? OR id IN (SELECT id FROM (
			SELECT id, row_number() OVER newest AS place, sum(length(shown) + length(files)) OVER newest AS size
			FROM web_messages WHERE device = ? WINDOW newest AS (ORDER BY id DESC)) WHERE place > ? OR (place > 1 AND size > ?))`,
			now.Add(-t.retention).UnixMilli(), device, keptMessages, keptBytes)
		return err
	})
	return id, err
}

func (t transcript) replace(ctx context.Context, device, id string, message shown, files []chat.File) error {
	changed, err := t.db.Exec(ctx, `UPDATE web_messages SET revision = `+nextRevision+`, shown = ?4, files = ?5 WHERE device = ?2 AND id = ?3`,
		time.Now().UnixMicro(), device, id, encode(message), encode(files))
	if err == nil && changed == 0 {
		return errGone
	}
	return err
}

// since returns what was posted or edited after a revision, oldest first.
func (t transcript) since(ctx context.Context, device string, revision int64) ([]entry, error) {
	entries := []entry{}
	err := t.db.Rows(ctx, func(rows *sql.Rows) error {
		var e entry
		err := rows.Scan(&e.ID, &e.Revision, &e.Time, (*[]byte)(&e.Shown))
		entries = append(entries, e)
		return err
	}, `SELECT id, revision, created, shown FROM web_messages WHERE device = ? AND revision > ? AND created >= ? ORDER BY id`,
		device, revision, time.Now().Add(-t.retention).UnixMilli())
	return entries, err
}

func (t transcript) file(ctx context.Context, device, id string, n int) (chat.File, error) {
	var (
		encoded []byte
		files   []chat.File
	)
	err := t.db.Row(ctx, `SELECT files FROM web_messages WHERE device = ? AND id = ?`, device, id).Scan(&encoded)
	if err != nil || json.Unmarshal(encoded, &files) != nil || n < 0 || n >= len(files) {
		return chat.File{}, errGone
	}
	return files[n], nil
}

// encode is for this package's plain structs, which always encode.
func encode[T any](value T) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
