package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/runner/git"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git/gittest"
)

func TestOnlyPlainHTTPSAndSSHAddressesAreAccepted(t *testing.T) {
	t.Parallel()
	for address, host := range map[string]string{
		"https://example.com/a/b.git": "example.com", "https://[::1]:8443/a": "::1", "git@example.com:a/b.git": "example.com", "git@box:~me/b": "box",
		"": "", "http://example.com/a": "", "file:///srv/a": "", "/srv/a": "", "ext::true": "", "ssh://example.com/a": "", "--bare": "",
		"https://me:pw@example.com/a": "", "https://example.com": "", "https://example.com/a b": "", "https://example.com/a?x=1": "",
		"git@-v:a": "", "git@example.com:-a": "", "git@example.com": "", "git@example.com:a;b": "",
	} {
		if source, err := git.ParseSource(address, ""); source.Host() != host || (err == nil) != (host != "") {
			t.Errorf("%q: host %q, error %v; want host %q", address, source.Host(), err, host)
		}
	}
	if _, err := git.ParseSource("https://example.com/a", "--bare"); err == nil {
		t.Error("an option was taken for a branch")
	}
}

type fixture struct {
	*gittest.Server
	t      *testing.T
	cloner git.Cloner
	dir    string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Server: gittest.New(t), t: t, cloner: git.Cloner{Timeout: time.Minute, MaxMB: 1}, dir: filepath.Join(t.TempDir(), "app")}
	t.Setenv("GIT_SSL_CAINFO", f.CAFile)
	return f
}

func (f *fixture) source(name string) git.Source {
	source, err := git.ParseSource(f.URL+"/"+name, "")
	f.want(err, "")
	return source
}

func (f *fixture) clone(name string) error {
	_, err := f.cloner.Clone(f.t.Context(), f.source(name), f.dir)
	return err
}

func (f *fixture) update() error {
	_, _, err := f.cloner.Update(f.t.Context(), f.source("app"), f.dir)
	return err
}

// want requires an error that holds the text or, given none, success.
func (f *fixture) want(err error, text string) {
	f.t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		f.t.Fatalf("got the error %v, want %q", err, text)
	}
}

func (f *fixture) holds(name, content string) {
	f.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(f.dir, name)); string(got) != content {
		f.t.Errorf("%s holds %q, want %q", name, got, content)
	}
}

func TestACloneIsOneCommitAndRunsNothing(t *testing.T) {
	f := newFixture(t)
	home := t.TempDir()
	t.Setenv("HOME", home)
	f.want(os.WriteFile(home+"/.gitconfig", []byte("[filter \"lfs\"]\nsmudge = echo filtered\n[submodule]\nrecurse = true\n"), 0o600), "")
	f.Commit("lib", map[string]string{"code": "library"})
	f.Commit("app", map[string]string{
		"big": "pointer", ".gitattributes": "big filter=lfs", ".gitmodules": "[submodule \"lib\"]\npath = lib\nurl = " + f.URL + "/lib\n",
	})
	f.Git("app", "update-index", "--add", "--cacheinfo", "160000,"+f.Git("lib", "rev-parse", "HEAD")+",lib")
	f.Git("app", "commit", "--message=Library")

	f.want(f.clone("app"), "")
	f.holds("big", "pointer")
	f.holds("lib/code", "")
	if commits := f.Git(f.dir, "rev-list", "--count", "HEAD"); commits != "1" {
		t.Errorf("the clone has %s commits", commits)
	}
	f.want(f.clone("app"), "already exists")
}

func TestAFailedCloneSaysWhyAndLeavesNothing(t *testing.T) {
	f := newFixture(t)
	f.Commit("big", map[string]string{"zeros": strings.Repeat("0", 2<<20)})
	f.want(f.clone("big"), "larger than 1 MB")
	f.want(f.clone("private"), "deploy key")
	f.want(f.clone("missing"), "not found")
	f.cloner.Timeout = 200 * time.Millisecond
	f.want(f.clone("silent"), "time limit")
	if left, _ := os.ReadDir(filepath.Dir(f.dir)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAnUpdateLosesNoLocalWork(t *testing.T) {
	f := newFixture(t)
	f.Commit("app", map[string]string{"theirs": "1", "mine": "1"})
	f.want(f.clone("app"), "")
	f.want(os.WriteFile(f.dir+"/mine", []byte("edited"), 0o644), "")
	for _, version := range []string{"2", "3"} {
		f.Commit("app", map[string]string{"theirs": version})
		f.want(f.update(), "")
		f.holds("theirs", version)
	}
	f.Commit("app", map[string]string{"theirs": "4", "mine": "4"})
	f.want(f.update(), "local edits are in the way")
	f.holds("mine", "edited")
	f.holds("theirs", "3")
	f.Git(f.dir, "commit", "--all", "--message=Mine")
	f.want(f.update(), "commits of its own")
}

func TestAnUpdatePassesOverWhatItCannotMeasure(t *testing.T) {
	f := newFixture(t)
	f.Commit("app", map[string]string{"file": "1"})
	f.want(f.clone("app"), "")
	// Like a container's private data directory, but closed to root too.
	project, err := os.OpenRoot(f.dir)
	f.want(err, "")
	defer project.Close()
	f.want(project.MkdirAll(strings.Repeat(strings.Repeat("d", 200)+"/", 25), 0o700), "")
	f.Commit("app", map[string]string{"file": "2"})
	f.want(f.update(), "")
	f.holds("file", "2")
}

func TestAnUpdateObeysNothingThatTheProjectPlanted(t *testing.T) {
	f := newFixture(t)
	f.Commit("app", map[string]string{"file": "1"})
	f.want(f.clone("app"), "")
	f.Commit("app", map[string]string{"file": "2"})
	f.want(os.Mkdir(f.dir+"/.git/hooks", 0o755), "")
	f.want(os.WriteFile(f.dir+"/.git/hooks/reference-transaction", []byte("#!/bin/sh\necho ran > "+f.dir+"/hooked\n"), 0o755), "")
	f.want(f.update(), "")
	f.holds("hooked", "")

	f.want(os.Symlink(t.TempDir(), f.dir+"/.git/info"), "")
	f.want(f.update(), `gained "info"`)
	f.want(os.Remove(f.dir+"/.git/info"), "")
	f.Git(f.dir, "config", "core.fsmonitor", "true")
	f.want(f.update(), "core.fsmonitor")
}
