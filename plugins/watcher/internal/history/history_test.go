package history

import (
	"math"
	"os"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
)

func epoch() time.Time { return time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC) }

func TestForecast(t *testing.T) {
	for name, test := range map[string]struct {
		hours int
		used  func(hour float64) float64
		days  float64
	}{
		"steady growth":                 {25, func(h float64) float64 { return 70 + h/4 }, 4},
		"too few":                       {11, func(h float64) float64 { return 70 + h }, 0},
		"half empty":                    {25, func(h float64) float64 { return 20 + h }, 0},
		"too slow":                      {25, func(h float64) float64 { return 99 + h/100 }, 0},
		"shrinking":                     {25, func(h float64) float64 { return 90 - h }, 0},
		"one large copy amid a trickle": {48, func(h float64) float64 { return 55 + h/1000 + 20*math.Floor(h/30) }, 0},
		"logs rotated daily":            {48, func(h float64) float64 { return 70 + math.Mod(h, 24)/2 }, 0},
	} {
		var samples []Sample
		for hour := range test.hours {
			samples = append(samples, Sample{At: epoch().Add(time.Duration(hour) * time.Hour), Disks: map[string]float64{"/": test.used(float64(hour))}})
		}
		if trend, filling := Forecast(samples, "/"); filling != (test.days > 0) || filling && math.Abs(trend.Full.Hours()/24-test.days) > 0.01 {
			t.Errorf("%s: got %+v, %t; want %g days", name, trend, filling, test.days)
		}
	}
}

func TestHistoryIsThinnedAndBounded(t *testing.T) {
	store, now := Store{Dir: t.TempDir()}, epoch()
	for range 35 * 2 {
		now = now.Add(12 * time.Hour)
		if err := store.Keep(Facts{Packages: {"x": now.String()}}, now); err != nil {
			t.Fatal(err)
		}
		if err := store.Record(Sample{At: now}); err != nil {
			t.Fatal(err)
		}
	}
	if snapshots, days := len(store.snapshots()), len(store.files("metrics-*")); snapshots < 32 || snapshots > 35 || days != 9 {
		t.Errorf("%d snapshots and %d days of metrics are kept", snapshots, days)
	}
	since := now.Add(-SnapshotsKept)
	if _, known := store.Changes(since, nil); !known.Equal(since) {
		t.Errorf("changes are known from %s, want %s", known, since)
	}
}

func TestAnUnchangedServerKeepsItsOnlySnapshot(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	for _, age := range []time.Duration{0, time.Hour, 90 * show.Day} {
		if err := store.Keep(Facts{Packages: {"x": "1"}}, epoch().Add(age)); err != nil {
			t.Fatal(err)
		}
	}
	if stored := store.snapshots(); len(stored) != 1 || !stored[0].at.Equal(epoch()) {
		t.Errorf("got %v", stored)
	}
}

func TestATornLineCostsOneSample(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	if err := os.WriteFile(store.metricsFile(epoch()), []byte(`{"at": "2026-03-01T00:00:00Z", "lo`), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := store.Record(Sample{At: epoch(), Load: 3}); err != nil {
		t.Fatal(err)
	}
	if samples, err := store.Samples(epoch(), epoch()); err != nil || len(samples) != 1 || samples[0].Load != 3 {
		t.Errorf("got %v, %v", samples, err)
	}
}
