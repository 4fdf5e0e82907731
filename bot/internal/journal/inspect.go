package journal

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// Inspect answers server.QueryJournal.
func (j *Journal) Inspect(context.Context, action.Actor, json.RawMessage) (json.RawMessage, error) {
	entries, err := j.config.Fuse.Entries()
	if err != nil {
		return nil, err
	}
	listed := make([]server.JournalEntry, len(entries))
	for i, entry := range entries {
		// The journal pins a target's name to the machine that it meant.
		target, _, _ := strings.Cut(entry.Target, "#")
		listed[i] = server.JournalEntry{
			ID: entry.ID, Time: entry.Time, Summary: j.config.Redact(entry.Summary), Target: target,
			Status: string(entry.Status), Undoable: entry.Undoable,
		}
	}
	return json.Marshal(listed)
}
