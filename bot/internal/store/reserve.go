package store

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

const (
	reserveSize = 8 << 20
	paddingSize = 1 << 20
	// rewindLog makes the next write start at the beginning of the log's file.
	rewindLog = "PRAGMA wal_checkpoint(RESTART)"
)

// Reserve is a file that Pipe deletes when the disk fills up, which leaves
// room to record the approval that frees more. A runaway log would take that
// room at once, so the database also keeps free pages of its own.
type Reserve struct {
	path     string
	database *sql.DB
	// log is the database's write-ahead log.
	log string
}

// Fill creates the reserve if it is missing and the disk has room to spare.
func (r *Reserve) Fill() error {
	filled, padded := sizeOf(r.path) == reserveSize, r.padded()
	if filled && padded {
		return nil
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(filepath.Dir(r.path), &disk); err != nil {
		return fmt.Errorf("measure free space: %w", err)
	}
	if disk.Bavail*uint64(disk.Bsize) < 2*reserveSize {
		return nil
	}
	if !padded {
		if err := r.pad(); err != nil || filled {
			return err
		}
	}
	file, err := os.OpenFile(r.path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return fmt.Errorf("create the reserve file: %w", err)
	}
	// Zeros would take no room on a file system that compresses.
	_, err = io.CopyN(file, rand.Reader, reserveSize)
	return errors.Join(err, file.Close())
}

func (r *Reserve) padded() bool {
	var free int64
	err := r.database.QueryRow(`SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size`).Scan(&free)
	return err == nil && free >= paddingSize/2 && sizeOf(r.log) >= paddingSize
}

// pad grows the database and its log, neither of which shrinks while it is open.
func (r *Reserve) pad() error {
	_, err := r.database.Exec(fmt.Sprintf(`CREATE TABLE IF NOT EXISTS padding AS SELECT zeroblob(%d); DROP TABLE padding; %s`, paddingSize, rewindLog))
	if err != nil {
		return fmt.Errorf("set room aside in the database: %w", err)
	}
	return nil
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Release deletes the reserve and reports whether that freed any space.
func (r *Reserve) Release() bool { return os.Remove(r.path) == nil }
