package pluginhost

import (
	"bytes"
	"log/slog"
	"strings"
	"sync"
	"time"
)

// What a plugin may write in a minute: lines that are logged, and bytes before it is stopped.
const (
	logLinesPerMinute = 100
	logBytesPerMinute = 8 << 20
	maxLogLine        = 1000
)

// pluginLog passes a plugin's output to Pipe's log, within bounds.
type pluginLog struct {
	log     *slog.Logger
	onFlood func()

	mu           sync.Mutex
	partial      []byte
	minute       time.Time
	lines, bytes int
	flooded      bool
	// fatal is the line with which the Go runtime gave up, and last the latest of any kind.
	fatal, last string
}

func (l *pluginLog) Write(chunk []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.minute) > time.Minute {
		l.minute, l.lines, l.bytes = time.Now(), 0, 0
	}
	if l.bytes += len(chunk); l.bytes > logBytesPerMinute {
		l.flooded = true
		l.onFlood()
		return len(chunk), nil
	}
	for piece := range bytes.Lines(chunk) {
		l.partial = append(l.partial, first(piece, maxLogLine-len(l.partial))...)
		if piece[len(piece)-1] == '\n' {
			l.line(strings.TrimSpace(string(l.partial)))
			l.partial = l.partial[:0]
		}
	}
	return len(chunk), nil
}

func (l *pluginLog) line(text string) {
	if text == "" {
		return
	}
	l.last = text
	if l.fatal == "" && (strings.HasPrefix(text, "fatal error: ") || strings.HasPrefix(text, "panic: ")) {
		l.fatal = text
	}
	switch l.lines++; {
	case l.lines <= logLinesPerMinute:
		l.log.Info("plugin output", "line", text)
	case l.lines == logLinesPerMinute+1:
		l.log.Warn("the rest of this minute's plugin output is dropped")
	}
}

// summary returns what the log says about the process's end.
func (l *pluginLog) summary() (flooded bool, cause string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fatal != "" {
		return l.flooded, oneLine(l.fatal, maxTitle)
	}
	return l.flooded, oneLine(l.last, maxTitle)
}
