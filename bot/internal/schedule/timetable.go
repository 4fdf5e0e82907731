package schedule

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// timetable is a cron expression in a time zone.
//
// Around a change of the clocks it does what cron does. Fixed hours follow the
// wall clock: a skipped time runs when the gap ends, and a repeated one runs
// the first time. An expression for every hour follows real time.
type timetable struct {
	// fields works on wall-clock readings, which are written as UTC.
	fields   *cron.SpecSchedule
	location *time.Location
}

func parseTimetable(text string, location *time.Location) (timetable, error) {
	shorthands := map[string]string{"@hourly": "0 * * * *", "@daily": "0 7 * * *", "@weekly": "0 7 * * 1", "@monthly": "0 7 1 * *"}
	expression := cmp.Or(shorthands[strings.ToLower(text)], text)
	const form = `Use five fields (minute hour day month weekday) as in "30 6 * * 1-5", or @hourly, @daily, @weekly or @monthly.`
	if len(strings.Fields(expression)) != 5 || strings.ContainsAny(expression, "=@") || len(expression) > 200 {
		return timetable{}, fmt.Errorf("%.60q is not a schedule. %s", text, form)
	}
	parsed, err := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom).Parse(expression)
	fields, ok := parsed.(*cron.SpecSchedule)
	if err != nil || !ok {
		return timetable{}, fmt.Errorf("%q is not a schedule (%w). %s", text, err, form)
	}
	fields.Location = time.UTC
	if fields.Next(time.Now()).IsZero() {
		return timetable{}, fmt.Errorf("%q names a date that never comes. Check the day and the month.", text)
	}
	return timetable{fields, location}, nil
}

// next returns the first run after a moment, or zero if there is none.
func (t timetable) next(after time.Time) time.Time {
	const everyHour = 1<<24 - 1
	after = after.In(t.location)
	if t.fields.Hour&everyHour == everyHour {
		return t.nextInRealTime(after)
	}
	for wall := t.fields.Next(wallClock(after)); !wall.IsZero(); wall = t.fields.Next(wall) {
		if at := firstReached(wall, t.location); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

func (t timetable) nextInRealTime(after time.Time) time.Time {
	for zone := after; ; {
		wall := t.fields.Next(after.UTC().Add(offset(zone)))
		at := wall.Add(-offset(zone)).In(t.location)
		_, end := zone.ZoneBounds()
		switch {
		case wall.IsZero():
			return time.Time{}
		case !end.After(zone) || at.Before(end):
			return at
		}
		zone, after = end, end.Add(-time.Second)
	}
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func wallClock(t time.Time) time.Time { return t.UTC().Add(offset(t)) }

// firstReached returns when a zone's clocks first show a reading, or jump past
// it. time.Date leaves both cases open.
func firstReached(wall time.Time, location *time.Location) time.Time {
	const day = 24 * time.Hour
	byOldOffset := wall.Add(-offset(wall.Add(-day).In(location))).In(location)
	byNewOffset := wall.Add(-offset(wall.Add(day).In(location))).In(location)
	for _, at := range []time.Time{byOldOffset, byNewOffset} {
		if wallClock(at).Equal(wall) {
			return at
		}
	}
	jump, _ := byOldOffset.ZoneBounds()
	return jump
}
