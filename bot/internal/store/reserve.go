package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

const reserveSize = 8 << 20

// Reserve is a file that Pipe deletes when the disk fills up, which leaves
// room to record the approval that frees more.
type Reserve struct {
	path string
}

// Fill creates the reserve if it is missing and the disk has room to spare.
func (r *Reserve) Fill() error {
	if info, err := os.Stat(r.path); err == nil && info.Size() == reserveSize {
		return nil
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(r.path), &disk); err != nil {
		return fmt.Errorf("measure free space: %w", err)
	}
	if disk.Bavail*uint64(disk.Bsize) < 2*reserveSize {
		return nil
	}
	file, err := os.OpenFile(r.path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("create the reserve file: %w", err)
	}
	// Zeros would take no room on a file system that compresses.
	_, err = io.CopyN(file, rand.Reader, reserveSize)
	return errors.Join(err, file.Close())
}

// Release deletes the reserve and reports whether that freed any space.
func (r *Reserve) Release() bool { return os.Remove(r.path) == nil }
