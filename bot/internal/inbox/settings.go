package inbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// How much the admins want to hear.
const (
	everything   = "all"
	important    = "important"
	onlyCritical = "critical"
)

const settingsUsage = "[all|important|critical] [quiet 22-7|off] [daily 3] [mute KIND] [unmute KIND]"

// settings apply to all admins alike.
type settings struct {
	Level string `json:"level"`
	// Quiet hours run from one hour of the day to another; equal hours mean none.
	QuietFrom int `json:"quiet_from"`
	QuietTo   int `json:"quiet_to"`
	// Daily limits the suggestions that are sent.
	Daily int      `json:"daily"`
	Muted []string `json:"muted,omitempty"`
	// Snoozed holds when each snoozed problem may be announced again.
	Snoozed map[string]time.Time `json:"snoozed,omitempty"`
}

func (a Alert) problem() string { return a.Source + " " + a.Key }

func (s settings) wants(alert Alert) bool {
	least := map[string]Level{everything: Info, onlyCritical: Critical}[s.Level]
	return alert.Level.rank() >= least.rank() && !s.mutes(alert.Kind) && time.Now().After(s.Snoozed[alert.problem()])
}

func (s settings) mutes(kind string) bool { return slices.Contains(s.Muted, kind) }

func (s settings) isQuiet(now time.Time) bool {
	return (now.Hour()-s.QuietFrom+24)%24 < (s.QuietTo-s.QuietFrom+24)%24
}

// apply changes the settings as the words of /notifications say.
func (s *settings) apply(words []string) error {
	for len(words) > 0 {
		word := words[0]
		if words = words[1:]; word == everything || word == important || word == onlyCritical {
			s.Level = word
			continue
		}
		if len(words) == 0 || !s.set(word, words[0]) {
			return fmt.Errorf("Pipe does not understand the part about %q, so nothing changed. Use /notifications %s", word, settingsUsage)
		}
		words = words[1:]
	}
	return nil
}

func (s *settings) set(name, value string) (ok bool) {
	switch name {
	case "quiet":
		if value == "off" {
			value = "0-0"
		}
		from, to, _ := strings.Cut(strings.NewReplacer("–", "-", ":00", "").Replace(value), "-")
		var fromOK, toOK bool
		s.QuietFrom, fromOK = number(from, 24)
		s.QuietTo, toOK = number(to, 24)
		return fromOK && toOK
	case "daily":
		s.Daily, ok = number(value, 100)
		return ok
	case "mute", "unmute":
		s.Muted = slices.DeleteFunc(s.Muted, func(kind string) bool { return kind == value })
		if name == "mute" {
			s.Muted = append(s.Muted, value)
		}
		return len(s.Muted) <= 100 && plainName(value) == value
	default:
		return false
	}
}

func number(text string, most int) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && n >= 0 && n <= most
}

func (s settings) describe(zone *time.Location) string {
	lines := []string{map[string]string{
		everything:   fmt.Sprintf("Level **all**: every alert, and up to %d suggestions a day.", s.Daily),
		important:    "Level **important**: warnings and critical alerts.",
		onlyCritical: "Level **critical**: critical alerts only.",
	}[s.Level]}
	if s.QuietFrom%24 == s.QuietTo%24 {
		lines = append(lines, "No quiet hours.")
	} else {
		lines = append(lines, fmt.Sprintf("Quiet from %02d:00 to %02d:00 (%s): all but critical alerts wait.", s.QuietFrom, s.QuietTo, time.Now().In(zone).Format("MST")))
	}
	if len(s.Muted) > 0 {
		lines = append(lines, "Muted: `"+strings.Join(s.Muted, "`, `")+"`.")
	}
	return "- " + strings.Join(append(lines, "Everything still reaches /news."), "\n- ")
}

func (in *Inbox) settings(ctx context.Context) (settings, error) {
	s := settings{Level: important, Daily: 3, Snoozed: map[string]time.Time{}}
	var stored []byte
	err := in.DB.Row(ctx, `SELECT settings FROM notification_settings`).Scan(&stored)
	if err == nil {
		err = json.Unmarshal(stored, &s)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return s, fmt.Errorf("read the notification settings: %w", err)
	}
	return s, nil
}

func (in *Inbox) changeSettings(ctx context.Context, change func(*settings) error) (settings, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	s, err := in.settings(ctx)
	if err == nil {
		err = change(&s)
	}
	if err != nil {
		return s, err
	}
	maps.DeleteFunc(s.Snoozed, func(_ string, until time.Time) bool { return time.Now().After(until) })
	encoded, err := json.Marshal(s)
	if err == nil {
		_, err = in.DB.Exec(ctx, `INSERT OR REPLACE INTO notification_settings VALUES (1, ?)`, encoded)
	}
	in.nudge()
	return s, err
}
