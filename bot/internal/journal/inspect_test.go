package journal

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/sdk/server"
	"github.com/pipe-chatops/pipe/security/redact"
)

func TestPluginsGetTheJournalRedacted(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	f, err := fuse.Open(fuse.Options{Dir: t.TempDir()})
	must(err)
	file := &fuse.File{Path: filepath.Join(t.TempDir(), "note"), Content: []byte("text"), Own: true}
	plan, err := f.Prepare(t.Context(), f.Local(nil), fuse.Change{Summary: "note swordfish9", File: file})
	must(err)
	report, err := f.Apply(t.Context(), f.Local(nil), plan, fuse.Run{})
	must(err)

	answer, err := New(Config{Fuse: f, Redact: redact.New("swordfish9").Text}).Inspect(t.Context(), action.Actor{}, nil)
	must(err)
	var got []server.JournalEntry
	must(json.Unmarshal(answer, &got))
	if len(got) != 1 || got[0].ID != report.Entry || !got[0].Undoable || !redact.HasMarker(got[0].Summary) {
		t.Errorf("got %s", answer)
	}
}
