package agent

import (
	"context"
	"encoding/json"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

const (
	maxNotes     = 20
	maxNoteRunes = 1000
)

// Note tells the model something at the start of the conversation's next
// turn, such as that a change was undone. It may be called during a turn.
// The newest 20 are kept.
func (a *Agent) Note(ctx context.Context, conversation action.Conversation, text string) {
	a.notes.Lock()
	defer a.notes.Unlock()
	notes := a.readNotes(ctx, conversation.Key())
	notes = append(notes[max(0, len(notes)-maxNotes+1):], cut(a.forModel(text), maxNoteRunes))
	a.writeNotes(ctx, conversation.Key(), notes)
}

// takeNotes returns the unread notes, and forgets them.
func (a *Agent) takeNotes(ctx context.Context, conversation string) []string {
	a.notes.Lock()
	defer a.notes.Unlock()
	notes := a.readNotes(ctx, conversation)
	if len(notes) > 0 {
		a.writeNotes(ctx, conversation, nil)
	}
	return notes
}

func (a *Agent) readNotes(ctx context.Context, conversation string) []string {
	var notes []string
	content, err := a.shelf.get(ctx, place{conversation, notesSlot})
	if err == nil && content != nil {
		err = json.Unmarshal(content, &notes)
	}
	if err != nil {
		a.options.Log.Warn("notes for the model cannot be read", "conversation", conversation, "error", err)
	}
	return notes
}

func (a *Agent) writeNotes(ctx context.Context, conversation string, notes []string) {
	content, _ := json.Marshal(notes) // strings always encode
	a.shelf.put(ctx, place{conversation, notesSlot}, content)
}
