package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// ErrRunning means that another Pipe holds the data directory.
var ErrRunning = errors.New("another Pipe is already running")

// LockDataDir creates the data directory if need be, makes it private, and
// claims it for this process until the result is closed or the process ends.
func LockDataDir(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory (set data_dir to choose another): %w", err)
	}
	// A shared directory such as /tmp must not be taken away from its other users.
	if info, err := os.Stat(dir); err != nil || info.Mode()&os.ModeSticky != 0 {
		return nil, errors.Join(fmt.Errorf("%s cannot be Pipe's own; set data_dir to a directory that nothing else uses", dir), err)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory private (run as its owner, or set data_dir): %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%w with the data directory %s; run `pipe` to talk to it, or give this one another data_dir", ErrRunning, dir)
		}
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	return lock, nil
}
