package router

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

// rememberEvents outlasts the 24 hours for which Telegram redelivers.
const rememberEvents = 48 * time.Hour

// message is a chat message on its way through the router.
type message struct {
	chat.Incoming
	received time.Time
	// started is set on a message whose handling a crash cut off.
	started bool
	// pressed marks the command line of a button.
	pressed bool
}

func (m message) key() string { return m.At.Platform + ":" + m.Event }

// inbound records messages, so that each is handled at most once and none is
// lost in a crash. Its failures are only logged: on a sick server, answering
// matters more.
type inbound struct {
	db  *store.DB
	log *slog.Logger
}

// accept stores a message and reports false if it was seen before.
func (i inbound) accept(ctx context.Context, in chat.Incoming) (message, bool) {
	m := message{Incoming: in, received: time.Now()}
	if m.SentAt.IsZero() {
		m.SentAt = m.received
	}
	if in.Event == "" {
		return m, true
	}
	encoded, err := json.Marshal(m.Incoming)
	i.report(err)
	return m, i.insert(ctx, m, encoded)
}

// firstPress reports false for a press that was seen before.
func (i inbound) firstPress(ctx context.Context, press chat.Press) bool {
	m := message{Incoming: chat.Incoming{Event: press.Event, At: press.At}, received: time.Now()}
	return press.Event == "" || i.insert(ctx, m, nil)
}

func (i inbound) insert(ctx context.Context, m message, encoded []byte) bool {
	added, err := i.db.Exec(ctx, `INSERT INTO inbound (event, received, message) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
		m.key(), m.received.UnixNano(), encoded)
	i.report(err)
	return added == 1 || err != nil
}

func (i inbound) start(ctx context.Context, m message) {
	i.update(ctx, m, `UPDATE inbound SET started = 1 WHERE event = ?`)
}

func (i inbound) finish(ctx context.Context, m message) {
	i.update(ctx, m, `UPDATE inbound SET message = NULL WHERE event = ?`)
}

func (i inbound) update(ctx context.Context, m message, statement string) {
	if m.Event != "" {
		_, err := i.db.Exec(ctx, statement, m.key())
		i.report(err)
	}
}

func (i inbound) unfinished(ctx context.Context) ([]message, error) {
	var left []message
	err := i.db.Rows(ctx, func(rows *sql.Rows) error {
		var (
			m        message
			received int64
			encoded  []byte
		)
		if err := rows.Scan(&received, &encoded, &m.started); err != nil {
			return err
		}
		m.received = time.Unix(0, received)
		if err := json.Unmarshal(encoded, &m.Incoming); err != nil {
			i.report(errors.Join(errors.New("skipped a damaged message"), err))
			return nil
		}
		left = append(left, m)
		return nil
	}, `SELECT received, message, started FROM inbound WHERE message IS NOT NULL ORDER BY id`)
	return left, err
}

func (i inbound) prune(ctx context.Context) error {
	_, err := i.db.Exec(ctx, `DELETE FROM inbound WHERE received < ?`, time.Now().Add(-rememberEvents).UnixNano())
	return err
}

func (i inbound) report(err error) {
	if err != nil {
		i.log.Error("cannot record a message", "error", err)
	}
}
