package providers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// Commands returns /providers and /cost.
func (s *Set) Commands() []action.SlashCommand {
	return []action.SlashCommand{
		// A switch touches no server, and is most needed while a turn waits on a
		// provider that is down, so it too skips the queue.
		{Name: "providers", Usage: "[id [model]]", Help: "List the model providers, or switch", Immediate: true, Run: s.providersCommand},
		{Name: "cost", Help: "Show token use and the daily cap", Immediate: true, Run: s.costCommand},
	}
}

func (s *Set) providersCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	words := strings.Fields(call.Text)
	if len(words) == 0 {
		return action.Reply{Text: s.listing()}, nil
	}
	if len(words) > 2 {
		return action.Reply{}, errors.New("Use /providers to list them, or /providers ID [MODEL] to switch.")
	}
	if err := checkModelName(words[0]); err != nil {
		return action.Reply{}, err
	}
	if err := s.Switch(ctx, call.Session.Actor(), strings.ToLower(words[0]), strings.Join(words[1:], "")); err != nil {
		return action.Reply{}, err
	}
	provider, model := s.Current()
	if provider == noneID {
		return action.Reply{Text: "The model is off for everyone. Slash commands still work."}, nil
	}
	return action.Reply{Text: fmt.Sprintf("Now using %s with `%s`, for everyone. Conversations carry over.", provider, model)}, nil
}

func (s *Set) listing() string {
	var inUse string
	var ready, keyless []string
	for _, status := range s.List() {
		line := status.ID
		if status.Model != "" {
			line += " with `" + status.Model + "`"
		}
		if status.KeyFrom != "" {
			line += ", key from " + strings.ReplaceAll(status.KeyFrom, "_", `\_`)
		}
		switch {
		case status.InUse:
			inUse = "**In use:** " + line
			if status.ID == s.options.Provider && s.options.WorkerModel != "" {
				inUse += "; workers use `" + s.options.WorkerModel + "`"
			}
		case status.ID == customID && s.options.Provider != customID:
		case status.KeyFrom != "" || status.KeyVariable == "":
			ready = append(ready, "- "+line)
		default:
			keyless = append(keyless, status.ID+" (`"+status.KeyVariable+"`)")
		}
	}
	paragraphs := []string{inUse}
	if err := s.Ready(); err != nil {
		paragraphs = append(paragraphs, err.Error())
	}
	paragraphs = append(paragraphs, "**Available:**\n"+strings.Join(ready, "\n"))
	if len(keyless) > 0 {
		paragraphs = append(paragraphs, "**Without a key:** "+strings.Join(keyless, ", "))
	}
	return strings.Join(append(paragraphs, "An admin switches with `/providers ID [MODEL]`. Keys go in the server's environment, never in a chat."), "\n\n")
}

func (s *Set) costCommand(context.Context, action.Call) (action.Reply, error) {
	today, byModel := s.meter.between(daysAgo(0), daysAgo(0))
	lines := []string{"**Today:** " + today.String()}
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		t := byModel[model]
		lines = append(lines, fmt.Sprintf("- `%s`: %s in, %s out", model, count(t.Input), count(t.Output)))
	}
	week, _ := s.meter.between(daysAgo(6), daysAgo(0))
	month, _ := s.meter.between(daysAgo(meteredDays-1), daysAgo(0))
	lines = append(lines, "", "**Totals:**",
		"- Yesterday: "+s.Used(time.Now().AddDate(0, 0, -1)).String(),
		"- Last 7 days: "+week.String(),
		"- Last 30 days: "+month.String(), "")
	if limit := s.options.DailyTokens; limit > 0 {
		lines = append(lines, fmt.Sprintf("Daily cap: %s tokens, %d%% used.", count(limit), today.Tokens()*100/limit))
	}
	if limit := s.options.DailyDollars; limit > 0 {
		lines = append(lines, fmt.Sprintf("Daily cap: $%.2f, %.0f%% used.", limit, today.Dollars*100/limit))
	}
	if s.options.DailyTokens == 0 && s.options.DailyDollars == 0 {
		lines = append(lines, "There is no daily cap; `model.daily_tokens` sets one.")
	}
	if month.Requests > 0 && month.Dollars == 0 {
		lines = append(lines, "For a cost in dollars, set `model.prices`.")
	}
	if err := s.Ready(); err != nil {
		lines = append(lines, "", err.Error())
	}
	return action.Reply{Text: strings.Join(lines, "\n")}, nil
}

// String reads as in "12,345 tokens in 7 requests, about $0.03".
func (t Total) String() string {
	text := fmt.Sprintf("%s tokens in %s requests", count(t.Tokens()), count(t.Requests))
	switch t.Requests {
	case 0:
		return "no requests"
	case 1:
		text = strings.TrimSuffix(text, "s")
	}
	switch {
	case t.Dollars >= 0.01:
		text += fmt.Sprintf(", about $%.2f", t.Dollars)
	case t.Dollars > 0:
		text += ", under $0.01"
	}
	return text
}

func count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
