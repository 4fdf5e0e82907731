package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// parseWhen reads a delay or a time in now's zone, up to a year ahead.
func parseWhen(text string, now time.Time) (time.Time, error) {
	at, ok := afterDelay(text, now)
	if !ok {
		at, ok = atTime(strings.TrimSpace(text), now)
	}
	switch {
	case !ok:
		return at, fmt.Errorf("%.60q is not a time. Use a delay such as 1h30m or 2d, or a time such as 18:00, tomorrow 09:00 or %s. It is now %s.",
			text, now.Format("2006-01-02 15:04"), stamp(now))
	case !at.After(now):
		return at, fmt.Errorf("%s has passed. It is now %s.", stamp(at), stamp(now))
	case at.After(now.AddDate(1, 0, 1)):
		return at, fmt.Errorf("A reminder can be at most a year ahead. It is now %s.", stamp(now))
	}
	return at, nil
}

// afterDelay counts weeks and days on the calendar, and the rest on the clock.
func afterDelay(text string, now time.Time) (time.Time, bool) {
	rest := strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(text), "")), "in")
	days, whole := 0, rest
	for _, unit := range []struct {
		suffix string
		days   int
	}{{"w", 7}, {"d", 1}} {
		number, after, found := strings.Cut(rest, unit.suffix)
		if count, err := strconv.ParseUint(number, 10, 16); found && err == nil {
			days, rest = days+int(count)*unit.days, after
		}
	}
	if days > 0 {
		now = firstReached(wallClock(now).AddDate(0, 0, days), now.Location())
	}
	if rest == "" {
		return now, whole != ""
	}
	delay, err := time.ParseDuration(rest)
	return now.Add(delay), err == nil
}

func atTime(text string, now time.Time) (time.Time, bool) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at.In(now.Location()), true
	}
	for _, layout := range []string{"2006-01-02 15:04", time.DateTime} {
		if wall, err := time.Parse(layout, strings.Replace(text, "T", " ", 1)); err == nil {
			return firstReached(wall, now.Location()), true
		}
	}
	text, tomorrow := strings.CutPrefix(strings.ToLower(text), "tomorrow ")
	clock, err := time.Parse("15:04", text)
	wall := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, time.UTC)
	if tomorrow || !firstReached(wall, now.Location()).After(now) {
		wall = wall.AddDate(0, 0, 1)
	}
	return firstReached(wall, now.Location()), err == nil
}

func stamp(t time.Time) string { return t.Format("Mon 2 Jan 2006 15:04 MST") }
