package agent

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const (
	historySlot  = "history"
	notesSlot    = "notes"
	workerPrefix = "worker:"

	maxHeldConversations = 1000
	maxHeldBytes         = 16 << 20
)

// place names one thing that the shelf keeps.
type place struct{ conversation, slot string }

// shelf keeps what the agent remembers between turns. It holds in memory only
// what is not on disk: everything if saving is off, and otherwise whatever
// could not be written, because Pipe has to work on a full disk.
type shelf struct {
	db        *store.DB
	retention time.Duration
	log       *slog.Logger

	mu sync.Mutex
	// held is ordered from the longest idle to the most recently used.
	held []heldConversation
}

type heldConversation struct {
	key   string
	slots map[string][]byte
}

func newShelf(options Options) *shelf {
	return &shelf{db: options.DB, retention: options.Retention, log: options.Log}
}

// get returns nil if nothing is kept at the place.
func (s *shelf) get(ctx context.Context, at place) ([]byte, error) {
	var content []byte
	s.mu.Lock()
	if i := s.index(at.conversation); i >= 0 {
		content = s.held[i].slots[at.slot]
	}
	s.mu.Unlock()
	if content != nil || s.retention <= 0 {
		return content, nil
	}
	err := s.db.Row(ctx, `SELECT content FROM histories WHERE conversation = ? AND slot = ? AND updated > ?`,
		at.conversation, at.slot, s.cutoff()).Scan(&content)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return content, err
}

func (s *shelf) put(ctx context.Context, at place, content []byte) {
	if s.retention > 0 {
		_, err := s.db.Exec(ctx, `REPLACE INTO histories (conversation, slot, updated, content) VALUES (?, ?, ?, ?)`,
			at.conversation, at.slot, time.Now().Unix(), content)
		if err == nil {
			s.release(at)
			return
		}
		s.log.Warn("a conversation is kept in memory only", "conversation", at.conversation, "error", err)
	}
	s.hold(at, content)
}

func (s *shelf) hold(at place, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := heldConversation{at.conversation, map[string][]byte{}}
	if i := s.index(at.conversation); i >= 0 {
		entry = s.held[i]
		s.held = slices.Delete(s.held, i, i+1)
	}
	entry.slots[at.slot] = content
	s.held = append(s.held, entry)

	size := 0
	for i, held := range slices.Backward(s.held) {
		for _, content := range held.slots {
			size += len(content)
		}
		switch kept := len(s.held) - i; {
		case kept == 1 && size > maxHeldBytes:
			// Only a great many workers make one conversation this large.
			for slot := range held.slots {
				if slot != at.slot && slot != historySlot {
					delete(held.slots, slot)
				}
			}
		case kept > maxHeldConversations || size > maxHeldBytes:
			s.held = slices.Delete(s.held, 0, i+1)
			return
		}
	}
}

func (s *shelf) release(at place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.index(at.conversation); i >= 0 {
		delete(s.held[i].slots, at.slot)
	}
}

func (s *shelf) forget(ctx context.Context, conversation string) error {
	s.mu.Lock()
	if i := s.index(conversation); i >= 0 {
		s.held = slices.Delete(s.held, i, i+1)
	}
	s.mu.Unlock()
	deleted, err := s.db.Exec(ctx, `DELETE FROM histories WHERE conversation = ?`, conversation)
	return errors.Join(err, s.scrub(ctx, deleted))
}

func (s *shelf) purge(ctx context.Context) error {
	deleted, err := s.db.Exec(ctx, `DELETE FROM histories WHERE updated <= ?`, s.cutoff())
	return errors.Join(err, s.scrub(ctx, deleted))
}

// scrub empties the write-ahead log, where deleted text would linger.
func (s *shelf) scrub(ctx context.Context, deleted int64) error {
	if deleted == 0 {
		return nil
	}
	_, err := s.db.Exec(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	return err
}

func (s *shelf) cutoff() int64 {
	if s.retention <= 0 {
		return math.MaxInt64
	}
	return time.Now().Add(-s.retention).Unix()
}

func (s *shelf) index(conversation string) int {
	return slices.IndexFunc(s.held, func(held heldConversation) bool { return held.key == conversation })
}
