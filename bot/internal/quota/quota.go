// Package quota notices when directories outgrow a limit. It looks rather than
// enforces, so a fast writer overshoots by what it can write between two looks.
package quota

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"path/filepath"
	"syscall"
	"time"
)

const (
	lookEvery = 500 * time.Millisecond
	// leastFileSize is what a file costs a disk, so that countless empty ones count too.
	leastFileSize = 4096
)

// Size returns the bytes beneath a directory, as far as it can be read.
func Size(dir string) int64 {
	total, _ := measure(dir, math.MaxInt64)
	return total
}

// Exceeds reports whether the directories together hold more than limit bytes,
// or have a part that cannot be measured.
func Exceeds(limit int64, dirs ...string) bool {
	for _, dir := range dirs {
		total, hidden := measure(dir, limit)
		if limit -= total; hidden || limit < 0 {
			return true
		}
	}
	return false
}

// Await reports true once exceeded does, and false if ctx ends first.
func Await(ctx context.Context, exceeded func() bool) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(lookEvery):
		}
		if exceeded() {
			return true
		}
	}
}

// measure stops counting past the limit, which bounds its time too.
func measure(dir string, limit int64) (total int64, hidden bool) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err != nil {
			// Files come and go under the walk.
			hidden = hidden || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
		} else if total += max(info.Size(), leastFileSize); total > limit {
			return fs.SkipAll
		}
		return nil
	})
	return total, hidden
}
