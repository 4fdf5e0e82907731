package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Write creates a file under Home, with its parents, and returns its path.
func (p *Pipe) Write(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.Home, name)
	Must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(p.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Read returns the content of a file under Home.
func (p *Pipe) Read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.Home, name))
	Must(p.t, err)
	return string(content)
}

// Exists reports whether there is anything of that name under Home.
func (p *Pipe) Exists(name string) bool {
	_, err := os.Lstat(filepath.Join(p.Home, name))
	return err == nil
}

// Audit returns the audit log.
func (p *Pipe) Audit() string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.DataDir, "audit.log"))
	Must(p.t, err)
	return string(content)
}

// Contains fails the test unless text holds every one of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// Lacks fails the test if text holds any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
