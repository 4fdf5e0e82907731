// Package alarm turns what checks see, round after round, into alerts that
// fire once, fire again when they get worse, and resolve once.
package alarm

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/sdk"
)

// maxKey leaves room within the core's limit.
const maxKey = 250

// Condition is something wrong that a check sees now.
type Condition struct {
	// Kind and Subject, as in "disk" and "/var", identify it across rounds.
	Kind, Subject string
	Level         sdk.Level
	Title, Detail string
	// Over is the title of its resolution.
	Over string

	// FireAfter and ClearAfter are how many rounds running must see it, or not
	// see it, for that to count. Zero means one.
	FireAfter, ClearAfter int
	// Fading keeps an open alert open, but opens none.
	Fading bool `json:",omitempty"`
	// Accepted closes an open alert, because this is how things are now.
	Accepted bool `json:",omitempty"`
	// Event marks what happened once and has no end. It is not repeated within Cooldown.
	Event    bool          `json:",omitempty"`
	Cooldown time.Duration `json:",omitempty"`
}

// Key names the condition's alert.
func (c Condition) Key() string {
	key := c.Kind + ":" + c.Subject
	return strings.ToValidUTF8(key[:min(len(key), maxKey)], "")
}

func (c Condition) alert() sdk.Alert {
	return sdk.Alert{Key: c.Key(), Kind: c.Kind, Level: c.Level, Title: c.Title, Detail: c.Detail, OneShot: c.Event}
}

// Alarm is a condition that has been seen and has not cleared.
type Alarm struct {
	Condition
	// Check is the only one that may resolve it.
	Check string
	Since time.Time
	// Told is the highest level announced, and empty until it fires.
	Told         sdk.Level
	Seen, Missed int
}

// Board is every alarm and cooldown. Its zero value is ready, and it is stored as JSON.
type Board struct {
	Alarms map[string]*Alarm
	Quiet  map[string]time.Time
}

// Update takes all that one check sees, and returns the alerts to send. A check
// that could not run must not call it, which leaves its alarms as they are.
func (b *Board) Update(check string, conditions []Condition, now time.Time) []sdk.Alert {
	if b.Alarms == nil || b.Quiet == nil {
		b.Alarms, b.Quiet = map[string]*Alarm{}, map[string]time.Time{}
	}
	maps.DeleteFunc(b.Quiet, func(_ string, until time.Time) bool { return !until.After(now) })
	var alerts []sdk.Alert
	seen := map[string]bool{}
	for _, c := range conditions {
		if seen[c.Key()] {
			continue
		}
		seen[c.Key()] = true
		if c.Event {
			alerts = append(alerts, b.happen(c, now)...)
		} else {
			alerts = append(alerts, b.see(check, c, now)...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(b.Alarms)) {
		if a := b.Alarms[key]; a.Check == check && !seen[key] {
			if a.Missed++; a.Told == "" || a.Missed >= a.ClearAfter {
				alerts = append(alerts, b.close(a, a.Over, now)...)
			}
		}
	}
	return alerts
}

func (b *Board) happen(c Condition, now time.Time) []sdk.Alert {
	// The level is in the key so that no cooldown hides a turn for the worse.
	key := c.Key() + " " + string(c.Level)
	if _, quiet := b.Quiet[key]; quiet {
		return nil
	}
	if c.Cooldown > 0 {
		b.Quiet[key] = now.Add(c.Cooldown)
	}
	return []sdk.Alert{c.alert()}
}

func (b *Board) see(check string, c Condition, now time.Time) []sdk.Alert {
	a := b.Alarms[c.Key()]
	if a == nil {
		a = &Alarm{Check: check, Since: now}
		b.Alarms[c.Key()] = a
	}
	a.Condition, a.Seen, a.Missed = c, a.Seen+1, 0
	switch {
	case c.Accepted || c.Fading && a.Told == "":
		return b.close(a, c.Over, now)
	case a.Seen >= c.FireAfter && !c.Fading && Rank(c.Level) > Rank(a.Told):
		a.Told = c.Level
		return []sdk.Alert{c.alert()}
	default:
		return nil
	}
}

func (b *Board) close(a *Alarm, title string, now time.Time) []sdk.Alert {
	delete(b.Alarms, a.Key())
	if a.Told == "" {
		return nil
	}
	return []sdk.Alert{{
		Key: a.Key(), Kind: a.Kind, Level: a.Told, Resolved: true,
		Title: title, Detail: "The alert was open for " + show.Span(now.Sub(a.Since)) + ".",
	}}
}

// Open returns the alarms that have fired, worst and oldest first.
func (b *Board) Open() []Alarm {
	var open []Alarm
	for _, a := range b.Alarms {
		if a.Told != "" {
			open = append(open, *a)
		}
	}
	slices.SortFunc(open, func(x, y Alarm) int {
		return cmp.Or(cmp.Compare(Rank(y.Level), Rank(x.Level)), x.Since.Compare(y.Since), cmp.Compare(x.Key(), y.Key()))
	})
	return open
}

// Watching reports whether the check has alarms that have fired, and any that
// await a second look.
func (b *Board) Watching(check string) (open, unconfirmed bool) {
	for _, a := range b.Alarms {
		if a.Check == check {
			open, unconfirmed = open || a.Told != "", unconfirmed || a.Told == ""
		}
	}
	return open, unconfirmed
}

// Rank orders levels by urgency, from 0 for none.
func Rank(level sdk.Level) int {
	return slices.Index([]sdk.Level{sdk.Info, sdk.Warning, sdk.Critical}, level) + 1
}
