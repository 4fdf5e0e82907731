package config

import (
	"strings"
	"time"
)

// Inbox says what Pipe does about alerts by itself.
type Inbox struct {
	// InvestigationsPerDay limits the critical alerts that a worker looks into unasked.
	InvestigationsPerDay int `toml:"investigations_per_day" default:"4" min:"0" max:"1000"`
}

// Heartbeat tells an outside monitor that Pipe is alive.
type Heartbeat struct {
	// URL is a secret because such addresses usually hold the monitor's token.
	URL   Secret        `toml:"url"`
	Every time.Duration `toml:"every" default:"1m" min:"100ms" max:"24h"`
}

func (h Heartbeat) finish(d *decoder) {
	d.explain("heartbeat.url", "The heartbeat", true)
	if url := h.URL.Reveal(); url != "" && !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		d.fail("heartbeat.url", "write a whole address that starts with https:// or http://")
	}
}
