// Package statefile keeps a value as JSON in a file, also on a full disk.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// slack is the blank space after the value, into which it can later grow.
const slack = 16 << 10

// Load returns the zero value if there is no file yet.
func Load[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		return *new(T), fmt.Errorf("read %s: %w", filepath.Base(path), err)
	}
	return value, nil
}

// Save replaces the file atomically. If no new file can be written, as on the
// very day that the watcher matters most, it overwrites the old one's blocks.
func Save[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", filepath.Base(path), err)
	}
	err = write(path+".new", os.O_CREATE|os.O_TRUNC, padded(data, len(data)+slack))
	if err == nil {
		return os.Rename(path+".new", path)
	}
	_ = os.Remove(path + ".new") // It may not even exist.
	old, statErr := os.Stat(path)
	if statErr != nil || old.Size() < int64(len(data)) || write(path, 0, padded(data, int(old.Size()))) != nil {
		return fmt.Errorf("save %s: %w", filepath.Base(path), err)
	}
	return nil
}

func padded(data []byte, size int) []byte {
	return append(data[:len(data):len(data)], bytes.Repeat([]byte{' '}, size-len(data))...)
}

func write(path string, flags int, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
