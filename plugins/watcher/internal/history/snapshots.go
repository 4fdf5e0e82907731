package history

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/internal/statefile"
)

const (
	// SnapshotsKept is how far back changes can be told.
	SnapshotsKept = 30 * show.Day
	// allKept is the age after which only each day's last snapshot stays.
	allKept      = 48 * time.Hour
	snapshotName = "snapshot-20060102T150405.json"
)

// Change is one thing that appeared, went or differs.
type Change struct {
	Category Category
	Name     string
	// Before is empty for what appeared, and After for what went.
	Before, After string
	// Noticed is zero if it happened since the last snapshot.
	Noticed time.Time
}

// Verb returns "added", "removed" or "changed".
func (c Change) Verb() string {
	switch {
	case c.Before == "":
		return "added"
	case c.After == "":
		return "removed"
	default:
		return "changed"
	}
}

// String says what happened, in a line of plain text.
func (c Change) String() string {
	switch {
	case c.Category == System && c.Name == bootFact:
		return "the server was rebooted"
	case c.Category == Access || c.Category == Configs || c.Category == Setuid:
		return c.Name + " " + c.Verb()
	case c.Before == "" || c.After == "":
		return c.Name + " " + c.Verb() + " (" + c.Before + c.After + ")"
	default:
		return c.Name + ": " + c.Before + " → " + c.After
	}
}

// Diff compares the categories that both sides have.
func Diff(before, after Facts) []Change {
	var changes []Change
	for _, category := range Categories() {
		old, hadOld := before[category]
		now, hasNow := after[category]
		if !hadOld || !hasNow {
			continue
		}
		first := len(changes)
		for name, description := range now {
			if old[name] != description {
				changes = append(changes, Change{Category: category, Name: name, Before: old[name], After: description})
			}
		}
		for name, description := range old {
			if now[name] == "" {
				changes = append(changes, Change{Category: category, Name: name, Before: description})
			}
		}
		slices.SortFunc(changes[first:], func(a, b Change) int { return cmp.Compare(a.Name, b.Name) })
	}
	return changes
}

type snapshot struct {
	path string
	at   time.Time
}

// snapshots lists them, oldest first, without reading any.
func (s Store) snapshots() []snapshot {
	var all []snapshot
	for _, path := range s.files("snapshot-*.json") {
		if at, err := time.Parse(snapshotName, filepath.Base(path)); err == nil {
			all = append(all, snapshot{path, at})
		}
	}
	return all
}

// Keep stores the facts if they differ from the last snapshot's, from which
// it carries over any category that could not be read.
func (s Store) Keep(facts Facts, now time.Time) error {
	stored, merged := s.snapshots(), Facts{}
	var last Facts
	if len(stored) > 0 {
		// An unreadable snapshot is simply followed by a whole new one.
		last, _ = statefile.Load[Facts](stored[len(stored)-1].path)
	}
	maps.Copy(merged, last)
	maps.Copy(merged, facts)
	thin(stored, now)
	if len(merged) == len(last) && len(Diff(last, merged)) == 0 {
		return nil
	}
	return statefile.Save(filepath.Join(s.Dir, now.UTC().Format(snapshotName)), merged)
}

// thin never drops the snapshot that says how things stood at the oldest time kept.
func thin(stored []snapshot, now time.Time) {
	for i := 0; i+1 < len(stored); i++ {
		this, next := stored[i], stored[i+1]
		sameDay := this.at.Truncate(show.Day).Equal(next.at.Truncate(show.Day))
		if age := now.Sub(next.at); age > SnapshotsKept || age > allKept && sameDay && i > 0 {
			_ = os.Remove(this.path) // The next snapshot tries again.
		}
	}
}

// Changes returns what changed from a time until the live facts, oldest
// first, including what has since changed back. Known is the time from which
// that is complete: later than since if history is shorter, zero if there is none.
func (s Store) Changes(since time.Time, live Facts) (changes []Change, known time.Time) {
	stored := s.snapshots()
	for len(stored) > 1 && !stored[1].at.After(since) {
		stored = stored[1:]
	}
	var previous Facts
	for _, snapshot := range stored {
		facts, err := statefile.Load[Facts](snapshot.path)
		if err != nil || facts == nil {
			continue // The next one shows the same changes.
		}
		if known.IsZero() {
			known = slices.MaxFunc([]time.Time{since, snapshot.at}, time.Time.Compare)
		}
		for _, change := range Diff(previous, facts) {
			change.Noticed = snapshot.at
			changes = append(changes, change)
		}
		previous = facts
	}
	return append(changes, Diff(previous, live)...), known
}
