package quota_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/quota"
)

func TestDirectoriesCountTogetherAndEmptyFilesCostABlock(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	empty := quota.Size(first)
	for path, size := range map[string]int{filepath.Join(first, "empty"): 0, filepath.Join(second, "large"): 100_000} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	held := 2*empty + 4096 + 100_000
	if quota.Exceeds(held, first, second, filepath.Join(first, "missing")) || !quota.Exceeds(held-1, first, second) {
		t.Errorf("%d and %d bytes, want %d in all", quota.Size(first), quota.Size(second), held)
	}
}

func TestATreeTooDeepToMeasureExceeds(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if err := root.MkdirAll(strings.Repeat(strings.Repeat("d", 200)+"/", 25), 0o700); err != nil {
		t.Fatal(err)
	}
	if !quota.Exceeds(1<<30, dir) {
		t.Error("what lies beyond the longest path went uncounted")
	}
}
