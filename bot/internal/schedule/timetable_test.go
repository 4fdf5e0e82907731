package schedule

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

const layout = "2006-01-02 15:04 -0700"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func moment(t *testing.T, zone, text string) time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	must(t, err)
	at, err := time.Parse(layout, text)
	must(t, err)
	return at.In(location)
}

func TestTimetables(t *testing.T) {
	for name, c := range map[string]struct{ zone, schedule, from, want string }{
		"skipped hour":      {"Europe/Warsaw", "30 2 * * *", "2027-03-27 12:00 +0100", "03-28 03:00 +0200, 03-29 02:30 +0200"},
		"several skipped":   {"Europe/Warsaw", "0,30 2,3 * * *", "2027-03-28 00:00 +0100", "03-28 03:00 +0200, 03-28 03:30 +0200"},
		"repeated hour":     {"Europe/Warsaw", "30 2 * * *", "2027-10-30 12:00 +0200", "10-31 02:30 +0200, 11-01 02:30 +0100"},
		"within the repeat": {"Europe/Warsaw", "30 2 * * *", "2027-10-31 02:10 +0100", "11-01 02:30 +0100"},
		"hourly in autumn":  {"Europe/Warsaw", "@hourly", "2027-10-31 01:30 +0200", "10-31 02:00 +0200, 10-31 02:00 +0100, 10-31 03:00 +0100"},
		"hourly in spring":  {"Europe/Warsaw", "15 * * * *", "2027-03-28 01:00 +0100", "03-28 01:15 +0100, 03-28 03:15 +0200"},
		"west of Greenwich": {"America/New_York", "30 1 * * *", "2027-11-06 12:00 -0400", "11-07 01:30 -0400, 11-08 01:30 -0500"},
		"skipped midnight":  {"America/Santiago", "0 0 * * *", "2027-09-04 12:00 -0400", "09-05 01:00 -0300, 09-06 00:00 -0300"},
		"half an hour":      {"Australia/Lord_Howe", "15 2 * * *", "2027-10-02 12:00 +1030", "10-03 02:30 +1100, 10-04 02:15 +1100"},
		"leap year's end":   {"Europe/Warsaw", "@hourly", "2040-12-31 22:30 +0100", "12-31 23:00 +0100, 01-01 00:00 +0100"},
		"daily":             {"Asia/Kolkata", "@daily", "2027-01-01 07:00 +0530", "01-02 07:00 +0530"},
		"weekly":            {"UTC", "@weekly", "2027-01-01 00:00 +0000", "01-04 07:00 +0000"},
		"monthly":           {"UTC", "@monthly", "2027-01-02 00:00 +0000", "02-01 07:00 +0000"},
		"day or weekday":    {"UTC", "0 9 5 * 7", "2027-01-01 00:00 +0000", "01-03 09:00 +0000, 01-05 09:00 +0000"},
	} {
		at := moment(t, c.zone, c.from)
		table, err := parseTimetable(c.schedule, at.Location())
		must(t, err)
		for want := range strings.SplitSeq(c.want, ", ") {
			if at = table.next(at); at.Format(layout)[len("2027-"):] != want {
				t.Errorf("%s: got %s, want %s", name, at.Format(layout), want)
			}
		}
	}
	for _, bad := range []string{"", "* * * *", "61 * * * *", "0 0 30 2 *", "@every 1s", "@reboot", "TZ=UTC * * * *", "* * * * * *"} {
		if _, err := parseTimetable(bad, time.UTC); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestReminderTimes(t *testing.T) {
	now := moment(t, "Europe/Warsaw", "2027-03-27 12:00 +0100")
	for text, want := range map[string]string{
		"1h30m":                "2027-03-27 13:30 +0100",
		"in 1h 30m":            "2027-03-27 13:30 +0100",
		"24h":                  "2027-03-28 13:00 +0200",
		"1d":                   "2027-03-28 12:00 +0200",
		"1w1d2h":               "2027-04-04 14:00 +0200",
		"18:00":                "2027-03-27 18:00 +0100",
		"9:00":                 "2027-03-28 09:00 +0200",
		"Tomorrow 02:30":       "2027-03-28 03:00 +0200",
		"2027-10-31T02:30":     "2027-10-31 02:30 +0200",
		"2027-05-01T10:00:00Z": "2027-05-01 12:00 +0200",
		"2027-03-27 11:00":     "has passed",
		"-5m":                  "has passed",
		"60w":                  "a year ahead",
		"":                     "not a time",
		"soon":                 "not a time",
		"2027-02-30 10:00":     "not a time",
	} {
		at, err := parseWhen(text, now)
		if got := at.Format(layout); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}
