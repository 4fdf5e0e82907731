package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const maxAttachment = chat.MaxFileSize

// attach reads the arguments of /file: a path, perhaps quoted, and then text.
func attach(arguments string) (request, error) {
	path, text := splitPath(strings.TrimSpace(arguments))
	if path == "" {
		return request{}, errors.New("Use /file PATH [text], with quotes round a path that has spaces.")
	}
	data, err := readAttachment(expandHome(path))
	if err != nil {
		return request{}, fmt.Errorf("Nothing was sent: %w.", err)
	}
	return request{Text: strings.TrimSpace(text), Attachments: []chat.Attachment{{Name: filepath.Base(path), Data: data}}}, nil
}

func splitPath(arguments string) (path, text string) {
	if _, err := os.Stat(expandHome(arguments)); err == nil {
		return arguments, ""
	}
	for _, quote := range []string{`"`, `'`} {
		if rest, quoted := strings.CutPrefix(arguments, quote); quoted {
			path, text, _ = strings.Cut(rest, quote)
			return path, text
		}
	}
	// Dropping a file on a terminal escapes the spaces in its name.
	for i := range arguments {
		if arguments[i] == ' ' && arguments[i-1] != '\\' {
			arguments, text = arguments[:i], arguments[i:]
			break
		}
	}
	return strings.ReplaceAll(arguments, `\ `, " "), text
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

func readAttachment(path string) ([]byte, error) {
	// Checked before opening, which for a named pipe would block.
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not an ordinary file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxAttachment+1))
	if len(data) > maxAttachment {
		return nil, fmt.Errorf("%s is over 10 MiB; ask about it by its path instead", path)
	}
	return data, err
}

// saveFile writes a file from Pipe into a new directory that only the user can enter.
func saveFile(file chat.File) (path string, err error) {
	dir, err := os.MkdirTemp("", "pipe-")
	if err != nil {
		return "", err
	}
	name := strings.TrimLeft(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, filepath.Base(file.Name)), ".-")
	if name == "" || len(name) > 200 {
		name = "file"
	}
	path = filepath.Join(dir, name)
	return path, os.WriteFile(path, file.Data, 0o600)
}
