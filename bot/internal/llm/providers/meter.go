package providers

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const (
	meteredDays   = 30
	bytesPerToken = 4
)

// Price is what a model costs, in dollars for a million tokens.
type Price struct{ Input, Output float64 }

// Total is what a number of requests consumed.
type Total struct {
	Requests int64
	llm.Usage
}

// Tokens returns input and output together.
func (t Total) Tokens() int64 { return t.Input + t.Output }

func (t Total) plus(other Total) Total {
	return Total{t.Requests + other.Requests, llm.Usage{Input: t.Input + other.Input, Output: t.Output + other.Output, Dollars: t.Dollars + other.Dollars}}
}

// meter counts in memory and copies to the database, so that the cap holds
// even on a full disk.
type meter struct {
	db  *store.DB
	log *slog.Logger

	mu     sync.Mutex
	totals map[dayAndModel]Total
}

type dayAndModel struct{ day, model string }

func daysAgo(n int) string { return time.Now().AddDate(0, 0, -n).Format(time.DateOnly) }

func (m *meter) load(ctx context.Context) error {
	m.totals = map[dayAndModel]Total{}
	if m.db == nil {
		return nil
	}
	return m.db.Rows(ctx, func(rows *sql.Rows) error {
		var key dayAndModel
		var t Total
		err := rows.Scan(&key.day, &key.model, &t.Requests, &t.Input, &t.Output, &t.Dollars)
		m.totals[key] = t
		return err
	}, `SELECT day, model, requests, input, output, dollars FROM model_usage WHERE day > ?`, daysAgo(meteredDays))
}

func (m *meter) add(ctx context.Context, model string, usage llm.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := dayAndModel{daysAgo(0), model}
	t := m.totals[key].plus(Total{1, usage})
	m.totals[key] = t
	if t.Requests == 1 {
		m.forgetOldDays(ctx)
	}
	m.exec(ctx, `REPLACE INTO model_usage (day, model, requests, input, output, dollars) VALUES (?, ?, ?, ?, ?, ?)`,
		key.day, key.model, t.Requests, t.Input, t.Output, t.Dollars)
}

func (m *meter) forgetOldDays(ctx context.Context) {
	limit := daysAgo(meteredDays)
	for key := range m.totals {
		if key.day <= limit {
			delete(m.totals, key)
		}
	}
	m.exec(ctx, `DELETE FROM model_usage WHERE day <= ?`, limit)
}

func (m *meter) exec(ctx context.Context, query string, args ...any) {
	if m.db == nil {
		return
	}
	if _, err := m.db.Exec(ctx, query, args...); err != nil {
		m.log.Warn("token use is counted in memory only", "error", err)
	}
}

// between sums the days from first to last, in all and for each model.
func (m *meter) between(first, last string) (Total, map[string]Total) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var sum Total
	byModel := map[string]Total{}
	for key, t := range m.totals {
		if key.day >= first && key.day <= last {
			sum = sum.plus(t)
			byModel[key.model] = byModel[key.model].plus(t)
		}
	}
	return sum, byModel
}

// Used returns what was consumed on one of the last 30 days.
func (s *Set) Used(day time.Time) Total {
	date := day.Local().Format(time.DateOnly)
	total, _ := s.meter.between(date, date)
	return total
}

func (s *Set) withinCaps(r route) error {
	o, today := s.options, s.Used(time.Now())
	_, priced := o.Prices[r.Model]
	switch {
	case o.DailyTokens > 0 && today.Tokens() >= o.DailyTokens:
		return off(fmt.Sprintf("The daily cap of %s tokens is reached, so the model is off until midnight; slash commands still work, and model.daily_tokens raises the cap.", count(o.DailyTokens)))
	case o.DailyDollars > 0 && today.Dollars >= o.DailyDollars:
		return off(fmt.Sprintf("The daily cap of $%.2f is reached, so the model is off until midnight; slash commands still work, and model.daily_dollars raises the cap.", o.DailyDollars))
	case o.DailyDollars > 0 && !priced && !r.preset.needsNoPrice:
		return off(fmt.Sprintf("model.daily_dollars cannot be enforced without a price for %s; add one to model.prices, or cap with model.daily_tokens instead.", r.Model))
	}
	return nil
}

// priced fills in the cost, unless the provider reported it.
func (s *Set) priced(model string, usage llm.Usage) llm.Usage {
	if price := s.options.Prices[model]; usage.Dollars == 0 {
		usage.Dollars = (float64(usage.Input)*price.Input + float64(usage.Output)*price.Output) / 1e6
	}
	return usage
}

// estimate stands in for a server that reports no usage.
func estimate(request llm.Request, response llm.Response) llm.Usage {
	size := len(request.System)
	for _, message := range request.Messages {
		size += message.Size()
	}
	for _, tool := range request.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	return llm.Usage{Input: int64(size / bytesPerToken), Output: int64(response.Message.Size()/bytesPerToken) + 1}
}
