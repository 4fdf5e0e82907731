package host

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestOnlyTheMachineWhoseFilesWereJudgedIsEntered(t *testing.T) {
	var started []string
	record := func(_ context.Context, argv []string, _ io.Reader, _, _ io.Writer) (int, error) {
		started = argv
		return 0, nil
	}
	root, command := t.TempDir(), []string{"sh", "-c", "a; b"}

	_, err := namespaces{root: root, firstRoot: t.TempDir(), start: record}.Exec(t.Context(), command, nil, nil, nil)
	if err == nil || !strings.Contains(err.Error(), "different machines") || started != nil {
		t.Fatalf("with another machine's files: %v, and it started %q", err, started)
	}
	_, err = namespaces{root: root, firstRoot: root, start: record}.Exec(t.Context(), command, nil, nil, nil)
	if err != nil || !slices.Contains(started, "nsenter") || !slices.Equal(started[len(started)-len(command):], command) {
		t.Fatalf("with its own files: %v, and it started %q", err, started)
	}
}
