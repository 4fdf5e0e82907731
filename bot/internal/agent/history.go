package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

// Results for calls that have none, and last words for turns that have none.
const (
	notRun    = "NOT RUN: the turn ended before this call."
	cancelled = "CANCELLED: the person moved on without approving this. Nothing ran."
	unknown   = "INTERRUPTED: Pipe stopped during this call. It may have run in part or in full; check the state before you repeat it."

	endedWaiting = "(This turn ended while it waited for an approval.)"
	endedStopped = "(This turn was stopped before it was finished.)"
	endedFailed  = "(This turn ended without an answer, because the model request failed.)"
	endedCrashed = "(This turn was cut off when Pipe stopped.)"
)

// history is what is remembered of a conversation. It is stored as JSON.
type history struct {
	Turns []turn `json:"turns"`
	// Groups lists the loaded groups of tools, the latest last.
	Groups []string `json:"groups,omitempty"`
	// Waiting is set while the first unanswered call awaits an approval.
	Waiting *waiting `json:"waiting,omitempty"`
}

// turn is a person's message and all that followed from it. A history is
// trimmed by whole turns, which never parts a call from its result.
type turn struct {
	Began    time.Time     `json:"began"`
	Messages []llm.Message `json:"messages"`
	// Brief replaces the first message's text once the turn is old.
	Brief string `json:"brief,omitempty"`
}

type waiting struct {
	Approval string      `json:"approval"`
	State    []byte      `json:"state,omitempty"`
	Progress progress    `json:"progress"`
	Images   []llm.Media `json:"images,omitempty"`
	// Tainted may have become true after the approval stored its actor.
	Tainted bool `json:"tainted,omitempty"`
}

func (a *Agent) load(ctx context.Context, at place) (*history, error) {
	content, err := a.shelf.get(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("The conversation could not be read (%w); try again, or start afresh with /new.", err)
	}
	h := &history{}
	if content == nil {
		return h, nil
	}
	if err := json.Unmarshal(content, h); err != nil {
		return nil, fmt.Errorf("The saved conversation is damaged (%w); start afresh with /new.", err)
	}
	if !h.wellFormed() {
		return nil, errors.New("The saved conversation is damaged; start afresh with /new.")
	}
	return h, nil
}

// wellFormed checks the order of messages that everything else here relies on.
func (h *history) wellFormed() bool {
	for _, t := range h.Turns {
		if len(t.Messages) == 0 || t.Messages[0].Role != llm.User {
			return false
		}
		for i, message := range t.Messages[1:] {
			if len(message.Results) > len(t.Messages[i].Calls) {
				return false
			}
		}
	}
	return len(h.Turns) > 0 || h.Waiting == nil
}

func (a *Agent) store(ctx context.Context, at place, h *history) {
	content, err := json.Marshal(h)
	if err != nil {
		a.options.Log.Error("a conversation cannot be saved", "conversation", at.conversation, "error", err)
		return
	}
	a.shelf.put(ctx, at, content)
}

// current returns the latest turn, of which there must be one.
func (h *history) current() *turn { return &h.Turns[len(h.Turns)-1] }

// add appends a message, and after one with calls, the message for their results.
func (h *history) add(message llm.Message) {
	t := h.current()
	t.Messages = append(t.Messages, message)
	if len(message.Calls) > 0 {
		t.Messages = append(t.Messages, llm.Message{Role: llm.Results})
	}
}

// nextCall returns the first call that has no result yet.
func (h *history) nextCall() (llm.Call, bool) {
	messages := h.current().Messages
	last := messages[len(messages)-1]
	if last.Role != llm.Results {
		return llm.Call{}, false
	}
	calls := messages[len(messages)-2].Calls
	if len(last.Results) == len(calls) {
		return llm.Call{}, false
	}
	return calls[len(last.Results)], true
}

// answer records the result of nextCall, if there is such a call.
func (h *history) answer(result string) {
	if _, ok := h.nextCall(); ok {
		messages := h.current().Messages
		last := &messages[len(messages)-1]
		last.Results = append(last.Results, result)
	}
}

func (h *history) answerAll(result string) {
	for _, open := h.nextCall(); open; _, open = h.nextCall() {
		h.answer(result)
	}
}

// close marks the open calls as not run, and ends the turn with the
// assistant's words: some providers refuse a person's message after a result.
func (h *history) close(words string) {
	h.Waiting = nil
	h.answerAll(notRun)
	if messages := h.current().Messages; messages[len(messages)-1].Role != llm.Assistant {
		h.add(llm.Message{Role: llm.Assistant, Text: words})
	}
}

// repair closes a turn that still waits, or that a crash cut off. Results are
// saved one by one, so only the first open call can have been running.
func (h *history) repair() {
	switch {
	case len(h.Turns) == 0:
	case h.Waiting != nil:
		h.answer(cancelled)
		h.close(endedWaiting)
	default:
		h.answer(unknown)
		h.close(endedCrashed)
	}
}

// messages returns the whole history, with images on the current turn's first message.
func (h *history) messages(images []llm.Media) []llm.Message {
	var all []llm.Message
	for _, t := range h.Turns {
		all = append(all, t.Messages...)
	}
	all[len(all)-len(h.current().Messages)].Media = images
	return all
}
