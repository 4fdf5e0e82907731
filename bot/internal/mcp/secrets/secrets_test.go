package secrets

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/pipe-chatops/pipe/security/audit"
)

func newStore(t *testing.T) Store {
	return Store{DataDir: t.TempDir(), Audit: func(audit.Entry) {}, Getenv: func(name string) string { return "from " + name }}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	store := newStore(t)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if err := store.Set("tester", fmt.Sprint("MCP_", i), " a value\n"); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if err := store.Remove("tester", "MCP_0"); err != nil {
		t.Fatal(err)
	}
	values, err := store.Values("MCP_0", "MCP_1", "GEMINI_API_KEY")
	if err != nil || len(values) != 8 || values["MCP_0"] != "from MCP_0" || values["MCP_1"] != "a value" {
		t.Errorf("got %v, %v", values, err)
	}
}

func TestBadInputChangesNothingAndIsNotQuoted(t *testing.T) {
	store := newStore(t)
	for name, value := range map[string]string{"hush": "a value", "MCP_": "a value", "MCP_A": "hush", "MCP_B": "hush\x00hush", "MCP_C": strings.Repeat("hush", MaxBytes)} {
		if err := store.Set("tester", name, value); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	const damaged = `{"MCP_A": hush`
	if err := os.WriteFile(store.path(), []byte(damaged), 0o600); err != nil {
		t.Fatal(err)
	}
	err := store.Set("tester", "MCP_B", "a value")
	if kept, _ := os.ReadFile(store.path()); err == nil || string(kept) != damaged {
		t.Errorf("got %v, and the file holds %s", err, kept)
	}
}
