// Package harness runs the built binaries against fake services.
//
// A Pipe that it starts has a home and a data directory of its own, none of
// the caller's environment, no Docker, and only the plugins that its test
// configures.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
})

var built = sync.OnceValues(func() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, "bin", "e2e")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side and share the binaries.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	plugins, _ := filepath.Glob(filepath.Join(top, "plugins", "*", "cmd", "*"))
	build := exec.Command("go", append([]string{"build", "-ldflags=-s -w", "-o", dir + "/", "./bot/cmd/...", "./security/sandbox/cmd/..."}, plugins...)...)
	build.Dir, build.Env = top, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the binaries: %w\n%s", err, out)
	}
	return dir, nil
})

// Root returns the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	Must(t, err)
	return dir
}

// Bin builds the binaries, once, and returns their directory.
func Bin(t testing.TB) string {
	t.Helper()
	dir, err := built()
	Must(t, err)
	return dir
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
