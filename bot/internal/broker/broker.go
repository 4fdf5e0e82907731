package broker

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const (
	// maxPending bounds the questions that one conversation can pile up.
	maxPending = 20
	// keepSettled is how long a dead button can still say what became of it.
	keepSettled = 24 * time.Hour
)

var (
	// ErrUnknown means that no approval has the id.
	ErrUnknown = errors.New("This request is too old to be known. Ask again if you still want it.")
	// ErrMoved means that the approval no longer has the expected status.
	ErrMoved = errors.New("This request has already been answered.")
)

// Broker stores approvals.
type Broker struct {
	db       *store.DB
	lifetime time.Duration
}

// New returns a broker whose approvals expire after lifetime.
func New(db *store.DB, lifetime time.Duration) *Broker {
	return &Broker{db: db, lifetime: lifetime}
}

// Ask stores a request as pending.
func (b *Broker) Ask(ctx context.Context, request Request) (Approval, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return Approval{}, fmt.Errorf("encode the request: %w", err)
	}
	now := time.Now()
	approval := Approval{ID: strings.ToLower(rand.Text()), Request: request, Created: now, Expires: now.Add(b.lifetime)}
	approval.Outcome = action.Outcome{Status: action.Pending, Approval: approval.ID}
	added, err := b.db.Exec(ctx, `
		INSERT INTO approvals (id, conversation, status, request, hash, created, expires)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
		WHERE (SELECT count(*) FROM approvals WHERE conversation = ?2 AND reported = 0 AND status = ?3) < ?8`,
		approval.ID, request.Actor.Conversation.Key(), action.Pending, encoded, digest(encoded),
		now.UnixNano(), approval.Expires.UnixNano(), maxPending)
	if err != nil {
		return Approval{}, fmt.Errorf("store the request: %w", err)
	}
	if added == 0 {
		return Approval{}, fmt.Errorf("%d requests already wait for an answer; let those be decided first", maxPending)
	}
	return approval, nil
}

// Move gives the approval a new outcome if its stored status is still the one
// that it was read with, and returns ErrMoved otherwise. An expired approval
// cannot start running.
func (b *Broker) Move(ctx context.Context, approval Approval, to action.Outcome) (Approval, error) {
	if approval.Settled() {
		return approval, ErrMoved
	}
	to.Approval = approval.ID
	encoded, err := json.Marshal(to)
	if err != nil {
		return approval, fmt.Errorf("encode the outcome: %w", err)
	}
	moved, err := b.db.ExecDurably(ctx, `
		UPDATE approvals SET status = ?1, outcome = ?2, decided_by = ?3
		WHERE id = ?4 AND status = ?5 AND (?1 != ?6 OR (status != ?6 AND expires > ?7))`,
		to.Status, encoded, approval.DecidedBy, approval.ID, approval.Outcome.Status, action.Running, time.Now().UnixNano())
	if err != nil {
		return approval, fmt.Errorf("record the decision: %w", err)
	}
	if moved == 0 {
		return approval, ErrMoved
	}
	approval.Outcome = to
	return approval, nil
}

// Get returns an approval, or ErrUnknown.
func (b *Broker) Get(ctx context.Context, id string) (Approval, error) {
	found, err := b.list(ctx, `id = ?`, id)
	if err != nil {
		return Approval{}, err
	}
	if len(found) == 0 {
		return Approval{}, ErrUnknown
	}
	return found[0], nil
}

// Open lists, oldest first, the approvals whose outcome has yet to be reported.
func (b *Broker) Open(ctx context.Context) ([]Approval, error) {
	return b.list(ctx, `reported = 0 AND conversation > ?`, "")
}

// OpenIn is Open for one conversation.
func (b *Broker) OpenIn(ctx context.Context, conversation action.Conversation) ([]Approval, error) {
	return b.list(ctx, `reported = 0 AND conversation = ?`, conversation.Key())
}

// MarkReported records that the conversation has been given the outcome.
func (b *Broker) MarkReported(ctx context.Context, id string) error {
	_, err := b.db.Exec(ctx, `UPDATE approvals SET reported = 1 WHERE id = ?`, id)
	return err
}

// Prune forgets approvals that were reported long ago.
func (b *Broker) Prune(ctx context.Context) error {
	_, err := b.db.Exec(ctx, `DELETE FROM approvals WHERE reported = 1 AND expires < ?`, time.Now().Add(-keepSettled).UnixNano())
	return err
}

func (b *Broker) list(ctx context.Context, where, arg string) ([]Approval, error) {
	var found []Approval
	err := b.db.Rows(ctx, func(rows *sql.Rows) error {
		approval, err := scan(rows)
		found = append(found, approval)
		return err
	}, `SELECT id, status, request, hash, created, expires, decided_by, outcome FROM approvals WHERE `+where+` ORDER BY created`, arg)
	if err != nil {
		return nil, fmt.Errorf("read approvals: %w", err)
	}
	return found, nil
}

// scan reads a row. A request that does not match its hash loses its steps
// and comes back stale, so it can be reported but never run.
func scan(rows *sql.Rows) (Approval, error) {
	var (
		a                Approval
		status           action.Status
		request, outcome []byte
		hash             string
		created, expires int64
	)
	if err := rows.Scan(&a.ID, &status, &request, &hash, &created, &expires, &a.DecidedBy, &outcome); err != nil {
		return a, err
	}
	a.Created, a.Expires = time.Unix(0, created), time.Unix(0, expires)
	if json.Unmarshal(request, &a.Request) != nil || digest(request) != hash {
		a.Request = Request{Actor: a.Actor}
		a.Outcome = action.Outcome{Status: action.Stale, Approval: a.ID, Message: "The stored request was damaged."}
		return a, nil
	}
	if outcome != nil {
		if err := json.Unmarshal(outcome, &a.Outcome); err != nil {
			return a, err
		}
	}
	a.Outcome.Status, a.Outcome.Approval = status, a.ID
	return a, nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
