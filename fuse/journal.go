package fuse

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
)

const (
	maxEntries = 50
	maxAge     = 14 * 24 * time.Hour
	entryFile  = "entry.json"
)

// Status is where a journal entry stands.
type Status string

const (
	// Running means that the change has started and not ended.
	Running Status = "running"
	// Done means that the change ran and passed its checks.
	Done Status = "done"
	// Failed means that the change failed, and some of it may still be in place.
	Failed Status = "failed"
	// Restored means that the change failed and was put back.
	Restored Status = "restored"
	// Interrupted means that Pipe died during the change, which may have run in part.
	Interrupted Status = "interrupted"
	// Undone means that a later entry reverted the change.
	Undone Status = "undone"
	// Reverted means that nobody pressed Keep, so the lock-out guard put the change back.
	Reverted Status = "reverted"
)

// Entry is one change in the journal.
type Entry struct {
	// ID is eight hexadecimal digits.
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Summary string    `json:"summary"`
	Target  string    `json:"target,omitempty"`
	Actor   string    `json:"actor"`
	Owner   string    `json:"owner"`
	Group   string    `json:"group,omitempty"`
	Status  Status    `json:"status"`
	// Caller is as in Run.
	Caller json.RawMessage `json:"caller,omitempty"`
	// Paths are the files that the change touched.
	Paths []string `json:"paths,omitempty"`
	// Undoes is the entry that this one reverts.
	Undoes   string `json:"undoes,omitempty"`
	Undoable bool   `json:"undoable,omitempty"`
	// Own marks a change to one of Pipe's own files.
	Own bool `json:"own,omitempty"`
	// Detached marks a change that outlives Pipe.
	Detached bool `json:"detached,omitempty"`
	// RevertsAt is set while the change waits for Keep.
	RevertsAt time.Time `json:"reverts_at,omitzero"`
}

// record is an entry as stored, in a directory that also holds its backups.
type record struct {
	Entry
	Work     work `json:"work"`
	Approved bool `json:"approved,omitempty"`
	// Before and After are parallel. After is empty until the change has run.
	Before []snapshot `json:"before,omitempty"`
	After  []snapshot `json:"after,omitempty"`
	States []held     `json:"states,omitempty"`
	// Baseline is parallel to Work.Checks.
	Baseline []finding `json:"baseline,omitempty"`
	// Unreported is set on an interrupted entry until it is acknowledged.
	Unreported bool `json:"unreported,omitempty"`
	// Mended names the checks that failed before the change and passed after it.
	Mended []string `json:"mended,omitempty"`
	// Guard is the lock-out guard's directory on the target.
	Guard string `json:"guard,omitempty"`
}

// Entries returns the journal, newest first.
func (f *Fuse) Entries() ([]Entry, error) {
	records, err := f.records()
	entries := make([]Entry, len(records))
	for i, r := range records {
		entries[i] = r.Entry
	}
	return entries, err
}

// Entry returns one entry, or ErrNoEntry.
func (f *Fuse) Entry(id string) (Entry, error) {
	r, err := f.load(id)
	if err != nil {
		return Entry{}, err
	}
	return r.Entry, nil
}

// Last returns the steps of a person's latest change that can be undone,
// newest first, or ErrNoEntry. It passes over finished undos, so that
// repeated calls walk back through the journal.
func (f *Fuse) Last(owner string) ([]Entry, error) {
	entries, err := f.Entries()
	if err != nil {
		return nil, err
	}
	var steps []Entry
	for _, e := range entries {
		if e.Owner != owner || !e.Undoable || e.Undoes != "" {
			continue
		}
		if len(steps) == 0 || e.Group != "" && e.Group == steps[0].Group {
			steps = append(steps, e)
		}
	}
	if len(steps) == 0 {
		return nil, ErrNoEntry
	}
	return steps, nil
}

// Recover is called once, before any Apply. It returns the entries that the
// last process left running. Those that are Detached stay Running and wait
// for Resume; the others are now Interrupted, and never run again.
func (f *Fuse) Recover() ([]Entry, error) {
	records, err := f.records()
	var found []Entry
	for _, r := range records {
		if r.Status == Running && !r.Detached {
			r.Status, r.Unreported = Interrupted, true
			err = errors.Join(err, f.save(r))
		}
		if r.Status == Running || r.Status == Interrupted && r.Unreported {
			found = append(found, r.Entry)
		}
	}
	f.removeUnfinished()
	f.prune(records)
	return found, err
}

// Acknowledge records that someone has been told of an interrupted entry.
// Until then, Recover returns it at every start.
func (f *Fuse) Acknowledge(id string) error {
	return f.update(id, func(r *record) { r.Unreported = false })
}

func validID(id string) bool {
	decoded, err := hex.DecodeString(id)
	return err == nil && len(decoded) == 4
}

func (f *Fuse) newID() string {
	for {
		var random [4]byte
		_, _ = rand.Read(random[:])
		id := hex.EncodeToString(random[:])
		if _, err := os.Lstat(filepath.Join(f.dir, id)); err != nil {
			return id
		}
	}
}

func (f *Fuse) load(id string) (*record, error) {
	if !validID(id) {
		return nil, fmt.Errorf("%w: an id is 8 hexadecimal digits, as /journal shows them", ErrNoEntry)
	}
	data, err := os.ReadFile(filepath.Join(f.dir, id, entryFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s; /journal lists the last %d changes", ErrNoEntry, id, maxEntries)
	}
	var r record
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return nil, fmt.Errorf("journal entry %s is damaged: %w", id, err)
	}
	return &r, nil
}

// records returns every entry that can be read, newest first. A damaged one
// does not hide the others, and says what is wrong when asked for by its id.
func (f *Fuse) records() ([]*record, error) {
	names, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	var records []*record
	for _, name := range names {
		if r, err := f.load(name.Name()); err == nil {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *record) int { return b.Time.Compare(a.Time) })
	return records, nil
}

// create writes the backups first: an entry exists only once they are durable.
func (f *Fuse) create(r *record) error {
	dir := filepath.Join(f.dir, r.ID)
	err := files.Local{}.Put(context.Background(), private(dir, files.Directory), nil)
	for _, s := range r.Before {
		if err == nil && s.Hash != "" && s.Unsaved == "" {
			err = writePrivate(filepath.Join(dir, s.Hash), s.content)
		}
	}
	if err == nil {
		err = f.save(r)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return err
}

func (f *Fuse) save(r *record) error {
	r.Undoable = r.undoable()
	stored := *r
	stored.Work.Script, stored.Work.File, stored.Work.Files, stored.Work.Sources = "", nil, nil, nil
	data, err := json.MarshalIndent(stored, "", " ")
	if err != nil {
		return err
	}
	return writePrivate(filepath.Join(f.dir, r.ID, entryFile), data)
}

// update changes a stored entry.
func (f *Fuse) update(id string, change func(*record)) error {
	f.journal.Lock()
	defer f.journal.Unlock()
	r, err := f.load(id)
	if err != nil {
		return err
	}
	change(r)
	return f.save(r)
}

// withContent returns a snapshot of the entry with its backup loaded and verified.
func (f *Fuse) withContent(id string, s snapshot) (snapshot, error) {
	if s.Hash == "" || s.content != nil {
		return s, nil
	}
	content, err := os.ReadFile(filepath.Join(f.dir, id, s.Hash))
	if err != nil || digest(content) != s.Hash {
		return s, fmt.Errorf("the backup of %s in entry %s is missing or damaged", s.Path, id)
	}
	s.content = content
	return s, nil
}

// prune enforces the limits. Entries with nothing to undo go first, and
// Pipe's own notes next, so that neither pushes out a server's backup.
func (f *Fuse) prune(records []*record) {
	excess := len(records) - maxEntries
	slices.Reverse(records)
	for _, expendable := range []func(age int, r *record) bool{
		func(_ int, r *record) bool { return time.Since(r.Time) > maxAge },
		func(age int, r *record) bool { return excess > 0 && age > maxEntries/2 && (!r.Undoable || r.Own) },
		func(int, *record) bool { return excess > 0 },
	} {
		for i, r := range records {
			if r != nil && r.Status != Running && r.RevertsAt.IsZero() && expendable(len(records)-i, r) {
				_ = os.RemoveAll(filepath.Join(f.dir, r.ID))
				records[i] = nil
				excess--
			}
		}
	}
}

// removeUnfinished deletes the backups of changes that died before they began.
func (f *Fuse) removeUnfinished() {
	names, _ := os.ReadDir(f.dir)
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(f.dir, name.Name(), entryFile)); validID(name.Name()) && errors.Is(err, fs.ErrNotExist) {
			_ = os.RemoveAll(filepath.Join(f.dir, name.Name()))
		}
	}
}

func private(path string, kind files.Kind) files.Info {
	info := files.Info{Path: path, Kind: kind, Mode: 0o600, UID: files.Unowned, GID: files.Unowned}
	if kind == files.Directory {
		info.Mode = 0o700
	}
	return info
}

func writePrivate(path string, content []byte) error {
	return files.Local{}.Put(context.Background(), private(path, files.Regular), content)
}
