package agent

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	maxResultRunes = 24_000
	// Results keep their length for the turn itself and the two after it.
	freshTurns     = 3
	oldResultRunes = 1_000

	maxTurns        = 40
	maxHistoryBytes = 240_000
)

// cut shortens text to at most limit characters, keeping its start and its end.
func cut(text string, limit int) string {
	total := utf8.RuneCountInString(text)
	if total <= limit {
		return text
	}
	const marker = "\n[… %d characters left out …]\n"
	kept := limit - utf8.RuneCountInString(fmt.Sprintf(marker, total))
	head, tail := 0, len(text)
	for range kept - kept/2 {
		_, size := utf8.DecodeRuneInString(text[head:])
		head += size
	}
	for range kept / 2 {
		_, size := utf8.DecodeLastRuneInString(text[:tail])
		tail -= size
	}
	return text[:head] + fmt.Sprintf(marker, total-kept) + text[tail:]
}

// age shortens the turns that are no longer fresh, and drops those past the
// retention, which a conversation in daily use would otherwise keep for ever.
func (h *history) age(retention time.Duration) {
	if retention > 0 {
		h.Turns = slices.DeleteFunc(h.Turns, func(t turn) bool { return time.Since(t.Began) > retention })
	}
	h.Turns = h.Turns[max(0, len(h.Turns)-maxTurns):]
	for i := range len(h.Turns) - freshTurns {
		h.Turns[i].shorten()
	}
}

// shorten also drops the provider's own form of each message, whose reasoning
// can outweigh all the rest and matters only while the turn is recent.
func (t *turn) shorten() {
	if t.Brief != "" {
		t.Messages[0].Text, t.Brief = t.Brief, ""
	}
	for i := range t.Messages {
		message := &t.Messages[i]
		message.Raw, message.Source = nil, ""
		for j, result := range message.Results {
			message.Results[j] = cut(result, oldResultRunes)
		}
	}
}

// fit brings the history within a budget of bytes, as far as it can. It gives
// up the detail of earlier turns first, then those turns, and last the detail
// of the current turn's results, oldest first.
func (h *history) fit(budget int) {
	for i := 0; i < len(h.Turns)-1 && h.size() > budget; i++ {
		h.Turns[i].shorten()
	}
	for len(h.Turns) > 1 && h.size() > budget {
		h.Turns = h.Turns[1:]
	}
	excess := h.size() - budget
	for _, message := range h.current().Messages {
		for i, result := range message.Results {
			if excess > 0 {
				message.Results[i] = cut(result, oldResultRunes)
				excess -= len(result) - len(message.Results[i])
			}
		}
	}
}

func (h *history) size() int {
	size := 0
	for _, t := range h.Turns {
		for _, message := range t.Messages {
			size += message.Size()
		}
	}
	return size
}
