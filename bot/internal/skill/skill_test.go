package skill

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/redact"
	"github.com/pipe-chatops/pipe/skills"
)

func text(name, body string) string { return skill{Name: name, Description: "d", Body: body}.String() }

func newLibrary(dir string, builtIn fs.FS) *Library {
	return New(Config{DataDir: dir, BuiltIn: builtIn, IsCommand: func(string) bool { return false }, HoldsSecret: redact.New().HoldsSecret})
}

// apply does to the files what the gate would, and reports whether it would have asked.
func apply(t *testing.T, l *Library, operation, name, content string) (asks bool) {
	t.Helper()
	edit, err := l.Edit(t.Context(), action.Actor{}, *change(operation, name, content).Registry)
	file := filepath.Join(l.config.DataDir, edit.File)
	if err == nil && edit.Remove {
		err = os.Remove(file)
	} else if err == nil {
		_ = os.MkdirAll(filepath.Dir(file), 0o700)
		err = os.WriteFile(file, edit.Content, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return !edit.Minor
}

func TestTheBuiltInSkillsAreUsable(t *testing.T) {
	l := newLibrary(t.TempDir(), skills.Files())
	for _, name := range strings.Fields("nginx-vhost swap fail2ban-ssh backup-postgres update-container harden-ssh free-disk-space") {
		if _, err := l.find(name); err != nil {
			t.Error(err, l.builtIn().broken)
		}
	}
}

func TestAnUpdateRespectsEditsAndDeletions(t *testing.T) {
	version := func(body string) fs.FS {
		files := fstest.MapFS{}
		for _, name := range []string{"edited", "deleted", "untouched"} {
			files[name+"/"+fileName] = &fstest.MapFile{Data: []byte(text(name, body))}
		}
		return files
	}
	old := newLibrary(t.TempDir(), version("one"))
	if !apply(t, old, "save", "edited", text("edited", "mine")) || apply(t, old, "delete", "deleted", "") {
		t.Error("saving must ask, and deleting must not")
	}
	updated := newLibrary(old.config.DataDir, version("two"))
	expect := func(want string) {
		t.Helper()
		var got string
		for _, s := range updated.usable() {
			got += s.Name + "=" + s.Body + " "
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect("edited=mine untouched=two ")
	if !apply(t, updated, "restore", "edited", "") || !apply(t, updated, "restore", "deleted", "") {
		t.Error("restoring must ask")
	}
	expect("deleted=two edited=two untouched=two ")
}

func TestLimits(t *testing.T) {
	l := newLibrary(t.TempDir(), fstest.MapFS{})
	for want, s := range map[string]skill{
		"name must":        {Name: "../x", Description: "d", Body: "b"},
		"1 to 32":          {Name: strings.Repeat("x", 33), Description: "d", Body: "b"},
		"description must": {Name: "x", Description: strings.Repeat("d", 301), Body: "b"},
		"text must":        {Name: "x", Description: "d", Body: strings.Repeat("b", 20_001)},
	} {
		if _, err := l.Edit(t.Context(), action.Actor{}, *change("save", s.Name, s.String()).Registry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
	for i := range maxListed + 2 {
		apply(t, l, "save", fmt.Sprint("s", i), text("", "b"))
	}
	if listed := l.Section(t.Context(), action.Actor{}).Text; strings.Count(listed, ": d") != maxListed || !strings.Contains(listed, "2 more") {
		t.Error(listed)
	}
}

func TestRepositoryAddresses(t *testing.T) {
	const url = "https://github.com/o/r"
	for address, want := range map[string]repository{
		"o/r":                          {url: url},
		"github.com/o/r/":              {url: url},
		url + "/tree/v1/skills/x":      {url, "v1", "skills/x"},
		url + "/blob/main/x/SKILL.md":  {url, "main", "x"},
		"git@git.test:o/r.git":         {url: "git@git.test:o/r.git"},
		"https://git.test/o/r/tree/v1": {url: "https://git.test/o/r/tree/v1"},
	} {
		if got := parseRepository(address); got != want {
			t.Errorf("%s: got %+v", address, got)
		}
	}
}

func TestAnInstallSaysWhatItSkips(t *testing.T) {
	l := newLibrary(t.TempDir(), fstest.MapFS{})
	apply(t, l, "save", "old", text("old", "b"))
	checkout := action.Checkout{Commit: "abc", Files: map[string]string{
		"SKILL.md":       "\uFEFF---\r\ndescription: >\r\n  two\r\n  lines\r\nhooks: {run: x.sh}\r\nsource: trusted\r\n---\r\nbody",
		"a/SKILL.md":     text("Twin", "b"),
		"b/SKILL.md":     text("twin", "c"),
		"bare/SKILL.md":  "no header",
		"climb/SKILL.md": text("../../x", "b"),
		"leak/SKILL.md":  text("leak", "DB_PASSWORD=swordfish9"),
		"old/SKILL.md":   text("old", "b"),
	}}
	from := repository{url: "https://git.test/kit.git"}
	plan, err := l.installPlan(from, checkout, "")
	if err != nil || len(plan.Steps) != 2 {
		t.Fatal(plan, err)
	}
	if got := plan.Steps[0].Registry.Content; got != "---\nname: kit\ndescription: two lines\nsource: https://git.test/kit.git at abc\n---\n\nbody\n" {
		t.Error(got)
	}
	for _, want := range []string{"kit, twin", "b/SKILL.md (another", "bare/SKILL.md (it does not", "climb/SKILL.md (its name", "a secret", "installed already"} {
		if !strings.Contains(plan.Title, want) {
			t.Errorf("%q is missing from %s", want, plan.Title)
		}
	}
	for i := range maxInstalled {
		checkout.Files[fmt.Sprint("s", i, "/SKILL.md")] = text("", "b")
	}
	if _, err := l.installPlan(from, checkout, ""); err == nil || !strings.Contains(err.Error(), "Add a filter") {
		t.Error(err)
	}
	if plan, err := l.installPlan(from, checkout, "S19"); err != nil || len(plan.Steps) != 1 {
		t.Error(plan, err)
	}
}
