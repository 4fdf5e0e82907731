// Package fuse makes a change to a server checked and reversible.
//
// Prepare works out, without changing anything, what to back up, what to check
// and how to go back. Apply locks the target, writes the journal entry and the
// backups durably, runs that very plan, verifies it, and restores what it can
// when that fails. An undo is a plan like any other.
//
// The fuse decides nothing about permission, and knows of a script only the
// effects that the classifier found in it.
package fuse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

var (
	// ErrStale means that the plan no longer describes the machine. Nothing ran.
	ErrStale = errors.New("the plan is out of date")
	// ErrNoEntry means that the journal has no such entry.
	ErrNoEntry = errors.New("no such journal entry")
	// ErrDetached means that Pipe is stopping while the change runs on. Resume picks it up.
	ErrDetached = errors.New("the change goes on in the background")
)

const (
	defaultKeepWithin = 5 * time.Minute
	maxLockWait       = 10 * time.Minute
)

// Options configure a Fuse.
type Options struct {
	// Dir holds the journal. Only one process may use it at a time.
	Dir string
	// KeepWithin is how long a change that could lock people out waits for
	// Keep before it reverts. The default is five minutes.
	KeepWithin time.Duration
	// Stopping is closed when the process shuts down, which ends the wait for
	// detached changes.
	Stopping <-chan struct{}
}

// Fuse prepares, applies and journals changes. It is safe for concurrent use.
type Fuse struct {
	dir        string
	keepWithin time.Duration
	stopping   <-chan struct{}

	mu    sync.Mutex
	locks map[string]chan struct{}
	// journal guards every read, change and write of an entry.
	journal sync.Mutex
	// guards orders the conversations with lock-out guards.
	guards sync.Mutex
}

// Open creates the journal's directory if it is missing.
func Open(options Options) (*Fuse, error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the journal: %w", err)
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the journal: %w", err)
	}
	return &Fuse{
		dir:        resolveLocal(dir),
		keepWithin: cmp.Or(options.KeepWithin, defaultKeepWithin),
		stopping:   options.Stopping,
		locks:      map[string]chan struct{}{},
	}, nil
}

// lock waits for the plan's turn. Pipe's own files have a queue of their own,
// so that a package upgrade does not hold up a note.
func (f *Fuse) lock(ctx context.Context, plan Plan, progress func(string)) (unlock func(), err error) {
	key := "target " + plan.Target
	if plan.Work.Own {
		key = "own"
	}
	f.mu.Lock()
	if f.locks[key] == nil {
		f.locks[key] = make(chan struct{}, 1)
	}
	turn := f.locks[key]
	f.mu.Unlock()

	unlock = func() { <-turn }
	select {
	case turn <- struct{}{}:
		return unlock, nil
	default:
		progress("Waiting for another change on this machine to finish")
	}
	select {
	case turn <- struct{}{}:
		return unlock, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("stopped while waiting for another change: %w", ctx.Err())
	case <-time.After(maxLockWait):
		return nil, errors.New("another change on this machine is still running; see /journal and try again when it ends")
	}
}

// resolveLocal resolves the symbolic links in the part of a path that exists.
func resolveLocal(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveLocal(parent), filepath.Base(path))
	}
	return path
}

// pause waits, and reports false if the context ended first.
func pause(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
