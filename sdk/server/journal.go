package server

import (
	"time"

	"github.com/pipe-chatops/pipe/sdk"
)

// QueryJournal lists the changes made through Pipe, newest first. It needs the
// grant sdk.ListJournal.
const QueryJournal = Query[[]JournalEntry](sdk.ListJournal)

// JournalEntry describes one change, without its files' content.
type JournalEntry struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Summary string    `json:"summary"`
	// Target is empty for Pipe's own server.
	Target string `json:"target,omitempty"`
	// Status is as /journal shows it, such as "done" or "undone".
	Status   string `json:"status"`
	Undoable bool   `json:"undoable,omitempty"`
}
