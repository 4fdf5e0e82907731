package terminal

import (
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

const (
	historyName = "terminal-history"
	maxHistory  = 1000
)

// history implements term.History over a file. Failing to save is no reason
// to interrupt a chat, so errors are dropped.
type history struct {
	path        string
	holdsSecret func(string) bool
	lines       []string
}

func loadHistory(path string, holdsSecret func(string) bool) *history {
	data, _ := os.ReadFile(path)
	h := &history{path: path, holdsSecret: holdsSecret}
	h.lines = strings.FieldsFunc(clean(string(data)), func(r rune) bool { return r == '\n' })
	if len(h.lines) > 2*maxHistory {
		h.lines = h.lines[len(h.lines)-maxHistory:]
		_ = renameio.WriteFile(path, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
	}
	return h
}

func (h *history) Len() int          { return len(h.lines) }
func (h *history) At(age int) string { return h.lines[len(h.lines)-1-age] }

func (h *history) Add(line string) {
	if !worthRecalling(line) || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.lines = append(h.lines, line)
	if h.holdsSecret == nil || h.holdsSecret(line) || strings.HasPrefix(line, " ") {
		return
	}
	if file, err := os.OpenFile(h.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.WriteString(line + "\n")
		file.Close()
	}
}

// worthRecalling leaves out answers, so that Up and Enter never approve anything.
func worthRecalling(line string) bool {
	word := strings.ToLower(strings.Trim(line, " .!/0123456789"))
	return !slices.Contains([]string{"", "y", "yes", "approve", "n", "no", "deny", "exit", "quit"}, word) && !strings.Contains(line, pasteLabel)
}
