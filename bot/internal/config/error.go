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
