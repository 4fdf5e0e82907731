// Package audit keeps the append-only record of what was asked and what ran.
//
// Each line ends with a hash of its text and of the hash before it, so Verify
// finds a line that was changed, removed or inserted. The chain has no key: it
// cannot show that the end was cut off, or that someone who can write the file
// rebuilt it, unless the last hash was noted somewhere else.
package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// FileName is the log's name in the data directory.
const FileName = "audit.log"

const (
	// tailWindow bounds how far back Tail looks.
	tailWindow = 8 << 20
	tailBlock  = 4 * maxLine
	lockWait   = 10 * time.Second
)

// Log is an audit log. Goroutines and processes may share one. It holds no
// open file, so the log can be rotated by renaming it; a new chain then starts.
type Log struct {
	path string
	mu   sync.Mutex
}

// Open returns the log at path, and creates it with mode 0600 if need be. It
// reads nothing.
func Open(path string) (*Log, error) {
	log := &Log{path: path}
	file, err := log.openForAppend()
	if err != nil {
		return nil, err
	}
	return log, file.Close()
}

func (l *Log) openForAppend() (*os.File, error) {
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	return file, nil
}

// Append adds an entry. Unless its kind is Safe, it is on disk when Append
// returns. After an error, such as a full disk, the log is as it was.
func (l *Log) Append(entry Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := l.openForAppend()
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := lock(file)
	if err != nil {
		return err
	}
	if entry.Time.IsZero() {
		entry.Time = time.Now()
	}
	previous, repair, err := chainEnd(file, size, entry.Time)
	if err != nil {
		return fmt.Errorf("read the end of the audit log: %w", err)
	}
	text := entry.String()
	_, err = file.WriteString(repair + text + chainSign + chain(previous, text) + "\n")
	if err == nil && entry.Kind != Safe {
		err = file.Sync()
	}
	if err != nil {
		return fmt.Errorf("write the audit log: %w", errors.Join(err, file.Truncate(size)))
	}
	return nil
}

// lock keeps other writers out until the file is closed, and returns its size.
func lock(file *os.File) (int64, error) {
	for deadline := time.Now().Add(lockWait); ; time.Sleep(time.Millisecond) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file.Seek(0, io.SeekEnd)
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(deadline) {
			return 0, fmt.Errorf("lock the audit log: %w", err)
		}
	}
}

// chainEnd returns the hash to continue from. If a crash left half a line, it
// also returns the text that closes that line and takes it into the chain.
func chainEnd(file *os.File, size int64, now time.Time) (hash, repair string, err error) {
	end := make([]byte, min(size, 2*maxLine))
	if _, err := file.ReadAt(end, size-int64(len(end))); err != nil {
		return "", "", err
	}
	whole := bytes.LastIndexByte(end, '\n') + 1
	_, hash, _ = splitLine(strings.TrimSuffix(string(end[:whole]), "\n"))
	torn := string(end[whole:])
	if torn == "" {
		return hash, "", nil
	}
	if text, own, ok := splitLine(torn); ok && own == chain(hash, text) {
		return own, "\n", nil
	}
	note := tornSign + now.UTC().Format(time.DateTime) + ")"
	hash = chain(hash, torn+note)
	return hash, note + chainSign + hash + "\n", nil
}

const tornSign = " (cut short; closed "

// Tail returns the last n entries that keep accepts, oldest first. A nil keep
// accepts all. It looks at no more than the last 8 MiB.
func (l *Log) Tail(n int, keep func(Entry) bool) ([]Entry, error) {
	file, err := os.Open(l.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	var entries []Entry
	var partial string // the end of a line that starts in an earlier block
	for end := size; end > 0 && size-end < tailWindow && len(entries) < n; end -= tailBlock {
		block := make([]byte, min(end, tailBlock))
		if _, err := file.ReadAt(block, end-int64(len(block))); err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		lines := strings.Split(string(block)+partial, "\n")
		if end > tailBlock {
			partial, lines = lines[0], lines[1:]
		}
		for i := len(lines) - 1; i >= 0 && len(entries) < n; i-- {
			text, _, chained := splitLine(lines[i])
			if entry, ok := parseEntry(text); ok && chained && (keep == nil || keep(entry)) {
				entries = append(entries, entry)
			}
		}
	}
	slices.Reverse(entries)
	return entries, nil
}
