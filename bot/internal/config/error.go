package config

import (
	"fmt"
	"strings"
)

// ExitCode is the status for a program that stops at an *Error (EX_CONFIG),
// so that a service manager does not restart it in vain.
const ExitCode = 78

// Error is a mistake in the settings. It never quotes a secret.
type Error struct {
	File string
	// Line and Key are zero where the mistake has none.
	Line    int
	Key     string
	Problem string
	cause   error
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	var parts []string
	for _, part := range []string{place, e.Key, e.Problem} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

func (e *Error) Unwrap() error { return e.cause }

// nearest returns the candidate most like the word, and whether it is close
// enough to be a slip.
func nearest(word string, candidates []string) (best string, similar bool) {
	word = strings.ToLower(word)
	least := -1
	for _, candidate := range candidates {
		cost := distance(word, strings.ToLower(candidate))
		if min(len(word), len(candidate)) >= 3 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			cost = min(cost, 2)
		}
		if least < 0 || cost < least {
			best, least = candidate, cost
		}
	}
	return best, least >= 0 && least <= max(2, len(word)/3)
}

// distance counts the insertions, deletions and replacements between two words.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
