package tools

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/audit"
)

const (
	defaultHistory = 15
	maxHistory     = 100
)

// History returns /history, the end of the audit log. It shows a person their
// own entries; an admin may ask for everyone's.
func History(log *audit.Log) action.SlashCommand {
	return action.SlashCommand{
		Name: "history", Usage: "[COUNT] [all]", Help: "Show what was run lately", Immediate: true,
		Run: func(_ context.Context, call action.Call) (action.Reply, error) {
			actor := call.Session.Actor()
			count, keep := defaultHistory, byPerson(actor.Conversation.Who())
			for word := range strings.FieldsSeq(call.Text) {
				number, err := strconv.Atoi(word)
				switch {
				case word == "all" && actor.IsAdmin():
					keep = nil
				case err == nil && number >= 1 && number <= maxHistory:
					count = number
				default:
					return action.Reply{}, fmt.Errorf("Use /history with a count from 1 to %d; admins may add \"all\" to see everyone's entries.", maxHistory)
				}
			}
			entries, err := log.Tail(count, keep)
			if err != nil {
				return action.Reply{}, fmt.Errorf("The audit log cannot be read: %w", err)
			}
			if len(entries) == 0 {
				return action.Reply{Text: "Nothing has been run yet."}, nil
			}
			return action.Reply{Verbatim: compact(entries, actor.Conversation.Who())}, nil
		},
	}
}

// compact fits the log's lines to a phone: the date heads each day, and the
// reader's own name is left out.
func compact(entries []audit.Entry, reader string) string {
	var lines []string
	var day string
	for _, entry := range entries {
		if date := entry.Time.UTC().Format(time.DateOnly); date != day {
			day, lines = date, append(lines, date+" (UTC)")
		}
		entry.What = action.Shorten(entry.What, 200)
		// The log's own form escapes whatever could pose as another entry.
		_, line, _ := strings.Cut(entry.String(), "] ")
		if entry.Actor == reader {
			_, line, _ = strings.Cut(line, "] ")
			if entry.Mark != "" {
				line = "[" + string(entry.Mark) + "] " + line
			}
		}
		lines = append(lines, entry.Time.UTC().Format("15:04 ")+line)
	}
	return strings.Join(lines, "\n")
}

func byPerson(who string) func(audit.Entry) bool {
	return func(entry audit.Entry) bool { return entry.Actor == who || strings.HasSuffix(entry.Actor, "@"+who) }
}
