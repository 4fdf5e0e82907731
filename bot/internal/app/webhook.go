package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/inbox"
	"github.com/pipe-chatops/pipe/bot/internal/webhook"
)

func (a *App) wireWebhook(context.Context) error {
	if heartbeat := a.config.Heartbeat; heartbeat.URL != "" {
		a.every(heartbeat.Every, "heartbeat", func(ctx context.Context) error {
			if err := a.Health(ctx); err != nil {
				return fmt.Errorf("withheld: %w", err)
			}
			return webhook.Beat(ctx, heartbeat.URL.Reveal())
		})
	}
	settings := a.config.Webhook
	if !settings.Enabled() {
		if settings.Listen != "" {
			a.log.Warn("the webhook listener stays off: webhook.token is empty")
		}
		return nil
	}
	return a.serveHTTP("webhook.listen", settings.Listen, webhook.Handler(webhook.Config{
		Token: settings.Token.Reveal(), Raise: a.inbox.Raise, Health: a.Health, Metrics: a.metrics, Redact: a.secrets.Text, Log: a.log,
	}))
}

// Health returns nil while the database answers and every chat can hear.
func (a *App) Health(ctx context.Context) error {
	err := a.db.Ping(ctx)
	for _, adapter := range a.adapters {
		err = errors.Join(err, adapter.Health())
	}
	return err
}

func (a *App) metrics(ctx context.Context) []webhook.Metric {
	single := func(value float64) map[string]float64 { return map[string]float64{"": value} }
	connected, delayed, alerts := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for _, adapter := range a.adapters {
		delayed[adapter.Platform()], connected[adapter.Platform()] = float64(a.outbox.Backlog(adapter.Platform(), time.Minute)), 0
		if adapter.Health() == nil {
			connected[adapter.Platform()] = 1
		}
	}
	if open, err := a.inbox.Open(ctx); err == nil {
		for _, level := range []inbox.Level{inbox.Info, inbox.Warning, inbox.Critical} {
			alerts[string(level)] = float64(open[level])
		}
	}
	return []webhook.Metric{
		{Name: "pipe_start_time_seconds", Help: "When the daemon started.", Values: single(float64(a.started.Unix()))},
		{Name: "pipe_chat_connected", Help: "Whether Pipe can hear a chat platform.", Label: "platform", Values: connected},
		{Name: "pipe_messages_delayed", Help: "Messages undelivered for over a minute.", Label: "platform", Values: delayed},
		{Name: "pipe_alerts_open", Help: "Alerts that have not been resolved.", Label: "level", Values: alerts},
		{Name: "pipe_audit_entries_total", Help: "Audit log entries since the start.", Label: "kind", Values: a.recorded.snapshot()},
		{Name: "pipe_model_tokens_today", Help: "Tokens used since local midnight.", Values: single(float64(a.models.Used(time.Now()).Tokens()))},
		{Name: "go_goroutines", Help: "Goroutines that exist now.", Values: single(float64(runtime.NumGoroutine()))},
	}
}

// tally counts things by name. The zero value is ready.
type tally struct {
	mu     sync.Mutex
	counts map[string]float64
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]float64{}
	}
	t.counts[name]++
}

func (t *tally) snapshot() map[string]float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}
