package runner

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipe-chatops/pipe/fuse"
)

func TestShellKeepsTheFusesContract(t *testing.T) {
	t.Parallel()
	shell := Shell{Machine: &Local{JobsDir: t.TempDir()}}
	want := fuse.Output{Text: "in", ExitCode: 2}
	for _, script := range []fuse.Script{
		{Text: "cat; exit 2", Input: []byte("in"), Timeout: patience},
		{Text: "cat; exit 2", Input: []byte("in"), Job: "one"},
		{Job: "one"},
	} {
		if got, err := shell.Run(t.Context(), script); !cmp.Equal(got, want) || err != nil {
			t.Errorf("%+v gave %+v, %v", script, got, err)
		}
	}
	if _, err := shell.Run(t.Context(), fuse.Script{Job: "two"}); !errors.Is(err, ErrNoJob) {
		t.Errorf("an unknown job gave %v", err)
	}
	if _, err := shell.Run(t.Context(), fuse.Script{Text: "sleep 120", Timeout: time.Millisecond}); err == nil || !strings.Contains(err.Error(), "time limit") {
		t.Errorf("a script that was cut off gave %v", err)
	}
	if got, err := shell.Run(t.Context(), fuse.Script{Text: "seq 100000", Timeout: patience}); err != nil || !got.Truncated {
		t.Errorf("long output gave %v, truncated %v", err, got.Truncated)
	}
}
