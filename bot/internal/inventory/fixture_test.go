package inventory

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// machine is a server in a temporary directory, with canned commands and no DNS.
type machine struct {
	*Inventory
	t    *testing.T
	root string
	// outputs maps the start of a command line to what it prints.
	outputs    map[string]string
	containers []server.Container
}

func newMachine(t *testing.T, files map[string]string) *machine {
	m := &machine{t: t, root: t.TempDir(), outputs: map[string]string{}}
	m.Inventory = New(Options{
		Root: m.root, Engine: m,
		Run: func(_ context.Context, argv ...string) (string, error) {
			for start, output := range m.outputs {
				if strings.HasPrefix(strings.Join(argv, " "), start) {
					return output, nil
				}
			}
			return "", errors.New("not installed")
		},
		LookupHost: func(context.Context, string) ([]string, error) { return nil, errors.New("tests have no DNS") },
	})
	for name, content := range files {
		m.write(name, content)
	}
	return m
}

func (m *machine) Present() bool                               { return true }
func (m *machine) Reclaimable(context.Context) (uint64, error) { return 7, nil }
func (m *machine) Containers(context.Context) ([]server.Container, error) {
	return m.containers, nil
}

// write makes a file, or for content such as "-> /target" a link.
func (m *machine) write(name, content string) {
	m.t.Helper()
	path := filepath.Join(m.root, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o755))
	if target, isLink := strings.CutPrefix(content, "-> "); isLink {
		m.must(os.Symlink(target, path))
	} else {
		m.must(os.WriteFile(path, []byte(content), 0o644))
	}
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func same[T any](t *testing.T, got T, err error, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("error %v; -want +got:\n%s", err, diff)
	}
}
