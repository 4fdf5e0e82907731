package memory

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/server"
	"github.com/pipe-chatops/pipe/security/redact"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

func newMemory(t *testing.T, files map[string]string) Memory {
	m := Memory{DataDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
	write(t, m.DataDir, files)
	return m
}

func TestASectionEditStaysInItsSection(t *testing.T) {
	const code = "```\n## not a heading\n```"
	const before = "# Shop\n\n## Web\n\nnginx\n" + code + "\n\n## Backups\n\nnightly\n"
	for _, c := range []struct{ operation, section, content, want string }{
		{"update", "web", "caddy", "# Shop\n\n## Web\n\ncaddy\n\n## Backups\n\nnightly\n"},
		{"append", "## Backups", "offsite", before + "offsite\n"},
		{"update", "Mail", "## Mail\npostfix", before + "\n## Mail\n\npostfix\n"},
		{"remove", "Web", "", "# Shop\n\n## Backups\n\nnightly\n"},
		{"update", "Web", "a\n## Backups\nnone", "# Shop\n\n## Web\n\na\n### Backups\nnone\n\n## Backups\n\nnightly\n"},
		{"update", "Web", "````sh\n# note", "# Shop\n\n## Web\n\n````sh\n# note\n````\n\n## Backups\n\nnightly\n"},
	} {
		edit, err := newMemory(t, map[string]string{serverFile: before}).editServer(t.Context(), action.Actor{},
			action.Registry{Operation: c.operation, Key: c.section, Content: c.content})
		if err != nil || !edit.Minor || string(edit.Content) != c.want {
			t.Errorf("%s %s: minor %t, error %v\n%s", c.operation, c.section, edit.Minor, err, cmp.Diff(c.want, string(edit.Content)))
		}
	}
}

func TestBadChangesAreRefused(t *testing.T) {
	m := newMemory(t, map[string]string{serverFile: "## Web\n\n" + strings.Repeat("ż", maxServer-100)})
	for want, change := range map[string]action.Registry{
		"limit is 20000":    {Name: serverRegistry, Operation: "append", Key: "Web", Content: strings.Repeat("x", 100)},
		"It has: Web":       {Name: serverRegistry, Operation: "remove", Key: "Mail"},
		"Name the section":  {Name: serverRegistry, Operation: "update", Content: "everything"},
		"content is empty":  {Name: serverRegistry, Operation: "update", Key: "Web"},
		"unknown operation": {Name: serverRegistry, Operation: "write", Key: "Web", Content: "x"},
		"absolute":          {Name: directoryRegistry, Operation: "add", Content: `[{"path": "srv", "kind": "app"}]`},
		"one lower-case":    {Name: directoryRegistry, Operation: "add", Content: `[{"path": "/srv"}]`},
		"one line":          {Name: directoryRegistry, Operation: "add", Content: `[{"path": "/srv", "kind": "app", "description": "a\nb"}]`},
		"not in DIRECTORY":  {Name: directoryRegistry, Operation: "remove", Key: "/srv"},
		"1 to 500":          {Name: vibeRegistry, Operation: "update", Content: strings.Repeat("x", maxVibe+1)},
	} {
		if _, err := m.Registries()[change.Name](t.Context(), action.Actor{}, change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	if brief, _ := m.serverBrief(action.Actor{}); length(brief) != maxServerBrief || !strings.Contains(brief, "reads the rest") {
		t.Errorf("the prompt gets %d characters", length(brief))
	}
}

func TestADamagedDirectoryIsNotOverwritten(t *testing.T) {
	m := newMemory(t, map[string]string{directoryFile: "[oops"})
	_, err := m.editDirectory(t.Context(), action.Actor{}, action.Registry{Operation: "add", Content: `[{"path": "/srv", "kind": "app"}]`})
	if err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %v", err)
	}
}

func TestRemotesLoseTheirCredentials(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:hunter2@git.test/a.git":    "https://git.test/a.git",
		"https://token@git.test/a.git":         "https://git.test/a.git",
		"https://me:p@ss/w#rd@git.test/a.git":  "https://git.test/a.git",
		"https://git.test/a.git?private_key=1": "https://git.test/a.git",
		"me:hunter2@git.test:a.git":            "git.test:a.git",
		"git@git.test:a.git":                   "git@git.test:a.git",
		"":                                     "",
	} {
		if got := withoutCredentials(remote); got != want {
			t.Errorf("%q became %q", remote, got)
		}
	}
}

func TestScan(t *testing.T) {
	root := t.TempDir()
	write(t, root, map[string]string{
		"srv/shop/.git/config":         "[remote \"fork\"]\n\turl = https://git.test/fork\n[remote \"origin\"]\n\turl = https://me:hunter2@git.test/shop\n",
		"srv/shop/package.json":        "",
		"srv/shop/web/package.json":    "",
		"srv/shop/deploy/compose.yaml": "",
		"srv/node_modules/x/go.mod":    "",
		"srv/www/index.html":           "",
		"srv/bad\nname/go.mod":         "",
		"srv/a/b/c/d/e/go.mod":         "",
		"srv/pipe/.git/HEAD":           "",
		"elsewhere/app/go.mod":         "",
	})
	must(t, os.Symlink("../elsewhere", root+"/srv/link"))
	must(t, syscall.Mkfifo(root+"/srv/pipe/.git/config", 0o600))
	data, err := Scanner{HostRoot: root, Roots: []string{"/srv", "/missing"}, HoldsSecret: redact.New().HoldsSecret,
		Containers: func(context.Context) ([]server.Container, error) {
			return []server.Container{{}, {Project: "wiki", ComposeFiles: []string{"/mnt/wiki/compose.yml"}}}, nil
		},
	}.Inspect(t.Context(), action.Actor{}, nil)
	must(t, err)
	var got findings
	must(t, json.Unmarshal(data, &got))
	if diff := cmp.Diff(findings{Places: []place{
		{"/mnt/wiki", "compose", "compose project wiki", ""},
		{"/srv/pipe", "repo", "", ""},
		{"/srv/shop", "repo", "Node.js", "https://git.test/shop"},
		{"/srv/shop/deploy", "compose", "", ""},
		{"/srv/www", "site", "", ""},
	}}, got); diff != "" {
		t.Error(diff)
	}
}
