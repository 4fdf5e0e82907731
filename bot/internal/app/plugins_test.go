package app

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// "pipe plugin add" wires no daemon, so the reserved names are all that it knows.
func TestEveryToolAndCommandIsReserved(t *testing.T) {
	placeSandbox(t)
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	file := filepath.Join(dir, "config.toml")
	if err := os.WriteFile(file, fmt.Appendf(nil, "data_dir = %q\n[model]\nprovider = \"none\"\n", filepath.Join(dir, "data")), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	a, err := New(t.Context(), Options{Config: cfg, LogTo: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	taken, reserved := a.takenNames(t.Context())(), pluginhost.ReservedNames()
	if !slices.Contains(taken.Tools, "read_file") || !slices.Contains(taken.Commands, "swap") {
		t.Fatalf("not everything is wired: %v", taken)
	}
	for _, name := range taken.Tools {
		if !slices.Contains(reserved.Tools, name) {
			t.Errorf("the tool %s is not reserved", name)
		}
	}
	for _, name := range taken.Commands {
		if !slices.Contains(reserved.Commands, name) {
			t.Errorf("the command /%s is not reserved", name)
		}
	}
}

// placeSandbox puts a file where the daemon looks for its sandbox. Wiring never runs it.
func placeSandbox(t *testing.T) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(filepath.Dir(self), sandbox.ProgramName)
	if file, err := os.OpenFile(program, os.O_CREATE|os.O_EXCL, 0o700); err == nil {
		t.Cleanup(func() { _, _ = file.Close(), os.Remove(program) })
	}
}
