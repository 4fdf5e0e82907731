package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDataFromANewerPipeIsRefused(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd name?#%")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	db, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.ExecDurably(t.Context(), `INSERT INTO migrations VALUES ('999_future.sql')`); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"pipe.db", "pipe.db-wal"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "a newer Pipe") {
		t.Errorf("got %v", err)
	}
}
