// Package secrets keeps the values behind the ${MCP_*} references in the
// settings of MCP servers. They are set outside the chat, and only their names
// are ever shown or logged.
package secrets

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/pipe-chatops/pipe/security/audit"
)

// Prefix starts every name, which keeps Pipe's own keys out of a server's reach.
const Prefix = "MCP_"

// MaxBytes bounds a value.
const MaxBytes = 16 << 10

const (
	fileName = "mcp_secrets.json"
	// minBytes is the shortest value that the redactor hides.
	minBytes   = 6
	maxName    = 64
	maxSecrets = 200
)

// Store is the file of secrets in a data directory. Several processes may use it at once.
type Store struct {
	DataDir string
	// Getenv, if set, is asked for a name that the file lacks.
	Getenv func(name string) string
	// Hide, if set, is given every value that is read or set.
	Hide func(values ...string)
	// Audit receives an entry for each change.
	Audit func(audit.Entry)
}

// CheckName does not quote the name, in case it is a value in the wrong place.
func CheckName(name string) error {
	rest, found := strings.CutPrefix(name, Prefix)
	if !found || rest == "" || len(name) > maxName || strings.Trim(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return fmt.Errorf("a secret's name is %s followed by capitals, digits and _, as in MCP_GITHUB_TOKEN", Prefix)
	}
	return nil
}

// Values returns the file's secrets as they are now, and those of the wanted
// ones that the environment has.
func (s Store) Values(wanted ...string) (map[string]string, error) {
	values := map[string]string{}
	for _, name := range wanted {
		if s.Getenv != nil && CheckName(name) == nil && s.Getenv(name) != "" {
			values[name] = s.Getenv(name)
		}
	}
	stored, err := s.read()
	maps.Copy(values, stored)
	for _, value := range values {
		s.hide(value)
	}
	return values, err
}

// Set stores a secret for the admin with the given audit label. The caller
// has checked the role. No error holds the value.
func (s Store) Set(by, name, value string) error {
	value = strings.TrimSpace(value)
	unfit := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	if len(value) < minBytes || len(value) > MaxBytes || !utf8.ValidString(value) || strings.ContainsFunc(value, unfit) {
		return fmt.Errorf("a secret is text of %d bytes to %d KiB; nothing was changed", minBytes, MaxBytes>>10)
	}
	return s.change(by, "set", name, func(stored map[string]string) error {
		if stored[name] = value; len(stored) > maxSecrets {
			return fmt.Errorf("there are %d secrets already, which is the most; remove one first", maxSecrets)
		}
		s.hide(value)
		return nil
	})
}

// Remove deletes a secret from the file, on the same terms as Set.
func (s Store) Remove(by, name string) error {
	return s.change(by, "remove", name, func(stored map[string]string) error {
		if stored[name] == "" {
			return fmt.Errorf("no secret named %s is stored", name)
		}
		delete(stored, name)
		return nil
	})
}

func (s Store) hide(value string) {
	if s.Hide != nil {
		s.Hide(value)
	}
}

func (s Store) path() string { return filepath.Join(s.DataDir, fileName) }

func (s Store) read() (map[string]string, error) {
	content, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the MCP secrets cannot be read: %w", err)
	}
	var stored map[string]string
	// The decoder's message would quote the file.
	if json.Unmarshal(content, &stored) != nil || stored == nil {
		return nil, fmt.Errorf("%s is not a JSON object of strings; mend or delete it", s.path())
	}
	return stored, nil
}

func (s Store) change(by, verb, name string, edit func(stored map[string]string) error) error {
	if err := CheckName(name); err != nil {
		return err
	}
	lock, err := os.OpenFile(s.path()+".lock", os.O_CREATE|os.O_RDONLY, 0o600)
	if err == nil {
		defer lock.Close()
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return fmt.Errorf("the MCP secrets cannot be changed: %w", err)
	}
	stored, err := s.read()
	if err != nil {
		return err
	}
	if err := edit(stored); err != nil {
		return err
	}
	content, _ := json.MarshalIndent(stored, "", "  ") // Strings always encode.
	if err := renameio.WriteFile(s.path(), append(content, '\n'), 0o600, renameio.WithTempDir(s.DataDir), renameio.WithStaticPermissions(0o600)); err != nil {
		return fmt.Errorf("the MCP secrets cannot be saved: %w", err)
	}
	s.Audit(audit.Entry{Actor: by, Kind: "SETTING", What: "mcp " + verb + " " + name, Result: "ok"})
	return nil
}
