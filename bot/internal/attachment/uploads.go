package attachment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	keepFor = 7 * 24 * time.Hour
	// maxKept keeps uploads from filling the disk that Pipe looks after.
	maxKept = 500 << 20
)

// keep saves a file, readable by Pipe's user alone, under a name of its own.
func (r Reader) keep(file chat.Attachment) (path string, err error) {
	used, err := r.sweep()
	if err == nil && used+int64(len(file.Data)) > maxKept {
		return "", fmt.Errorf("%s is full at %d MB; delete some of the files there", r.Dir, maxKept>>20)
	}
	var out *os.File
	if err = errors.Join(err, os.MkdirAll(r.Dir, 0o700)); err == nil {
		out, err = os.CreateTemp(r.Dir, "*-"+file.Name)
	}
	if err != nil {
		return "", fmt.Errorf("it could not be saved: %w", err)
	}
	_, err = out.Write(file.Data)
	if err = errors.Join(err, out.Close()); err != nil {
		return "", fmt.Errorf("it could not be saved: %w", errors.Join(err, os.Remove(out.Name())))
	}
	return out.Name(), nil
}

// Purge deletes the files whose time is up.
func (r Reader) Purge(context.Context) error {
	_, err := r.sweep()
	return err
}

// sweep deletes old files and returns the size of the rest.
func (r Reader) sweep() (used int64, err error) {
	entries, err := os.ReadDir(r.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr != nil || !info.Mode().IsRegular() {
			continue
		}
		if time.Since(info.ModTime()) < keepFor {
			used += info.Size()
		} else if removeErr := os.Remove(filepath.Join(r.Dir, entry.Name())); !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, removeErr)
		}
	}
	return used, err
}
