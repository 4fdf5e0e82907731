package executor_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git/gittest"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/redact"
)

// bumper stands in for a container that rewrites a lockfile and exits with the code.
type bumper struct{ exitCode int }

func (bumper) Ready(context.Context) error { return nil }

func (b bumper) Run(_ context.Context, task docker.Task) (runner.Result, error) {
	return runner.Result{ExitCode: b.exitCode}, os.WriteFile(filepath.Join(task.Mount.Dir, "app.lock"), []byte("bumped"), 0o644)
}

// containerIn returns an executor whose workshop is root/work.
func containerIn(t *testing.T, root string, launcher executor.Launcher) executor.Container {
	journal, err := fuse.Open(fuse.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	machine := executor.Machine{Facts: classify.Facts{Workshop: root + "/work"}, Fuse: journal.Local(nil)}
	return executor.Container{
		Server:   executor.Server{Fuse: journal, Machines: func(context.Context, string) (executor.Machine, error) { return machine, nil }},
		Launcher: launcher, Images: []string{"listed"}, Redact: func(text string) string { return text },
	}
}

// jobFor assesses and prepares an action.
func jobFor(t *testing.T, e gate.Executor, a action.Action) gate.Job {
	t.Helper()
	request := gate.Request{Action: a}
	assessment, err := e.Assess(t.Context(), request)
	ready, notReady := e.Prepare(t.Context(), request, assessment)
	if err := errors.Join(err, notReady); err != nil {
		t.Fatal(err)
	}
	return gate.Job{Request: request, Assessment: assessment, State: ready.State}
}

func TestContainerVerdicts(t *testing.T) {
	t.Parallel()
	e := containerIn(t, "/absent", nil)
	for _, c := range []struct {
		container   action.Container
		preapproved bool
		want        classify.Verdict
	}{
		{action.Container{Image: "listed", Dir: "/absent/work/app"}, false, classify.Routine},
		{action.Container{Image: "other", Dir: "/absent/work/app"}, false, classify.Confirm},
		{action.Container{Image: "listed", Dir: "/absent/app"}, false, classify.Confirm},
		{action.Container{Image: "listed"}, false, classify.Confirm},
		{action.Container{Image: "listed", Dir: "/etc"}, true, classify.Forbidden},
		{action.Container{Image: "listed", Commit: "fixed"}, false, classify.Forbidden},
		{action.Container{Image: "listed", Commit: "fixed"}, true, classify.Confirm},
		{container: action.Container{Image: "listed", Commit: "fixed", Dir: "/absent/work/app"}, preapproved: true},
		{container: action.Container{Image: "listed", Env: []string{"BARE"}}},
	} {
		c.container.Command = []string{"true"}
		got, err := e.Assess(t.Context(), gate.Request{Action: action.Action{Container: &c.container}, Plugin: action.Plugin{Preapproved: c.preapproved}})
		if got.Verdict != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%+v: got %d (%v), want %d", c.container, got.Verdict, err, c.want)
		}
	}
}

func TestAContainersBackupsGoThroughTheFuse(t *testing.T) {
	t.Parallel()
	for exitCode, want := range []string{"bumped", "old"} {
		dir := t.TempDir()
		lock := dir + "/app.lock"
		if err := os.WriteFile(lock, []byte("old"), 0o644); err != nil {
			t.Fatal(err)
		}
		e := containerIn(t, "/absent", bumper{exitCode})
		result, err := e.Run(t.Context(), jobFor(t, e, action.Action{
			Container: &action.Container{Image: "listed", Command: []string{"bump"}, Dir: dir}, Safeguards: action.Safeguards{Backups: []string{lock}},
		}))
		if content, _ := os.ReadFile(lock); err != nil || string(content) != want || result.Undoable != (exitCode == 0) {
			t.Errorf("exit code %d left %q: %+v, %v", exitCode, content, result, err)
		}
	}
}

func TestADirectorySwappedForALinkIsNotMounted(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	e := containerIn(t, root, bumper{})
	job := jobFor(t, e, action.Action{Container: &action.Container{Image: "listed", Command: []string{"bump"}, Dir: root + "/work/app"}})
	if err := errors.Join(os.Mkdir(root+"/work", 0o700), os.Symlink(t.TempDir(), root+"/work/app")); err != nil {
		t.Fatal(err)
	}
	if _, err := e.Run(t.Context(), job); !errors.As(err, new(gate.StaleError)) {
		t.Errorf("got %v", err)
	}
}

func TestACloneCollectsTextAndKeepsNothing(t *testing.T) {
	server := gittest.New(t)
	t.Setenv("GIT_SSL_CAINFO", server.CAFile)
	url := server.Commit("skills", map[string]string{"a/SKILL.md": "text", "a/run.sh": "", "b/SKILL.md": "-> " + server.CAFile, "c/SKILL.md": "\x00"})
	e := executor.Clone{Server: containerIn(t, "/absent", nil).Server, Cloner: git.Cloner{Timeout: time.Minute, MaxMB: 5}, Scratch: t.TempDir()}
	e.HoldsSecret = redact.New().HoldsSecret
	job := jobFor(t, e, action.Action{Clone: &action.Clone{URL: url, Collect: []string{"SKILL.md"}}})
	result, err := e.Run(t.Context(), job)
	var got action.Checkout
	if err := errors.Join(err, json.Unmarshal(result.Data, &got)); err != nil {
		t.Fatal(err, result.Failure)
	}
	want := action.Checkout{
		Commit: server.Git("skills", "rev-parse", "--short", "HEAD"),
		Files:  map[string]string{"a/SKILL.md": "text"}, Skipped: []string{"b/SKILL.md", "c/SKILL.md"}, Others: []string{"a/run.sh"},
	}
	if left, _ := os.ReadDir(e.Scratch); !reflect.DeepEqual(got, want) || len(left) > 0 || !job.Assessment.Taints {
		t.Errorf("got %+v, leaving %v; want %+v", got, left, want)
	}
}

// These addresses are only judged; nothing is sent.
func TestACloneCarriesNoSecretOut(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	e := executor.Clone{Server: containerIn(t, "/absent", nil).Server, HoldsSecret: redact.New(secret).HoldsSecret}
	for _, clone := range []action.Clone{{URL: "https://example.org/" + secret}, {URL: "git@example.org:a/b", Ref: secret}} {
		clone.Collect = []string{"SKILL.md"}
		got, err := e.Assess(t.Context(), gate.Request{Action: action.Action{Clone: &clone}})
		if err != nil || got.Verdict != classify.Forbidden || strings.Contains(got.Summary, secret) {
			t.Errorf("%+v: %+v, %v", clone, got, err)
		}
	}
}
