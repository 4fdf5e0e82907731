package fuse_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

// bench is a machine confined to a temporary directory. Its PATH holds only
// harmless tools and the stubs that a test installs.
type bench struct {
	t             *testing.T
	dir, bin, log string
	options       fuse.Options
	fuse          *fuse.Fuse
	machine       fuse.Machine
}

const tools = `awk base64 bash cat chmod chown cp date env find git grep head id ln mkdir mktemp mv nohup readlink rm rmdir
	sed seq setsid sh sleep stat tee touch wc xargs`

func newBench(t *testing.T) *bench {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	b := &bench{t: t, dir: root + "/work", bin: root + "/bin", log: root + "/calls", options: fuse.Options{Dir: root + "/journal"}}
	must(t, errors.Join(os.Mkdir(b.dir, 0o755), os.Mkdir(b.bin, 0o755)))
	for tool := range strings.FieldsSeq(tools) {
		if found, err := exec.LookPath(tool); err == nil {
			must(t, os.Symlink(found, filepath.Join(b.bin, tool)))
		}
	}
	b.reopen()
	return b
}

// reopen stands for a restart.
func (b *bench) reopen() {
	var err error
	b.fuse, err = fuse.Open(b.options)
	must(b.t, err)
	b.machine = b.fuse.Local(b)
}

// onBoth runs a test on local files and on files reached through the shell.
func onBoth(t *testing.T, test func(t *testing.T, b *bench)) {
	t.Parallel()
	t.Run("local", func(t *testing.T) { test(t, newBench(t)) })
	t.Run("remote", func(t *testing.T) {
		b := newBench(t)
		b.machine = fuse.Remote("web-1", b)
		test(t, b)
	})
}

// onLocal is onBoth for the cases that the shell's slower files add nothing to.
func onLocal(t *testing.T, test func(t *testing.T, b *bench)) {
	t.Parallel()
	test(t, newBench(t))
}

// machinesFor adds the remote machine if the script has one of the words.
func machinesFor(script string, words ...string) func(*testing.T, func(*testing.T, *bench)) {
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(script, word) }) {
		return onBoth
	}
	return onLocal
}

func (b *bench) Run(ctx context.Context, script fuse.Script) (fuse.Output, error) {
	cmd := exec.CommandContext(ctx, "bash", "-c", script.Text)
	cmd.Dir, cmd.Stdin = script.Dir, bytes.NewReader(script.Input)
	if cmd.Dir == "" {
		cmd.Dir = b.dir
	}
	cmd.Env = []string{
		"PATH=" + b.bin, "HOME=" + filepath.Dir(b.dir), "STATE=" + b.bin + "/.state", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.test", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.test",
	}
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return fuse.Output{Text: string(out), ExitCode: cmd.ProcessState.ExitCode()}, err
}

func (b *bench) sh(script string) string {
	b.t.Helper()
	out, err := b.Run(b.t.Context(), fuse.Script{Text: "set -e\n" + script})
	if err != nil || out.ExitCode != 0 {
		b.t.Fatalf("%s: %v: %s", script, err, out.Text)
	}
	return strings.TrimSpace(out.Text)
}

// stub installs a program that logs its calls and keeps its state in files named $STATE*.
func (b *bench) stub(name, script string) {
	file := filepath.Join(b.bin, name)
	// The name may be a link to the machine's own program, which must not be written through.
	must(b.t, os.RemoveAll(file))
	b.sh("set -C; cat >" + file + " <<'STUB'\n#!/bin/sh\necho " + name + ` "$@" >>` + b.log + "\n" + script + "\nSTUB\nchmod +x " + file)
}

// tree describes everything in the directory: kind, mode, owner, link and content.
func (b *bench) tree() string {
	b.t.Helper()
	var tree strings.Builder
	must(b.t, filepath.Walk(b.dir, func(path string, info os.FileInfo, err error) error {
		if err != nil || path == b.dir {
			return err
		}
		link, _ := os.Readlink(path)
		content, _ := os.ReadFile(path)
		owner := info.Sys().(*syscall.Stat_t)
		fmt.Fprintf(&tree, "%s %v %d:%d %s %q\n", path, info.Mode(), owner.Uid, owner.Gid, link, content)
		return nil
	}))
	return tree.String()
}

// script is a change with the effects that the classifier finds in it.
func (b *bench) script(text string) fuse.Change {
	return b.known(text, classify.Command(text, classify.Facts{Dir: b.dir, Home: b.dir}).Effects)
}

func (b *bench) known(text string, effects classify.Effects) fuse.Change {
	return fuse.Change{Summary: text, Script: text, Dir: b.dir, Effects: effects}
}

func (b *bench) write(name, content string) fuse.Change {
	return fuse.Change{Summary: "write " + name, File: &fuse.File{Path: filepath.Join(b.dir, name), Content: []byte(content)}}
}

// prepare sends the plan through JSON, as an approval does.
func (b *bench) prepare(change fuse.Change) fuse.Plan {
	b.t.Helper()
	plan, err := b.fuse.Prepare(b.t.Context(), b.machine, change)
	must(b.t, err)
	return b.stored(plan)
}

func (b *bench) stored(plan fuse.Plan) (stored fuse.Plan) {
	encoded, err := json.Marshal(plan)
	must(b.t, errors.Join(err, json.Unmarshal(encoded, &stored)))
	return stored
}

func (b *bench) try(plan fuse.Plan) (fuse.Report, error) {
	time.Sleep(time.Microsecond) // a fake clock stands still otherwise
	return b.fuse.Apply(b.t.Context(), b.machine, plan, fuse.Run{Actor: "test:1 [auto]", Owner: "test:1"})
}

func (b *bench) apply(plan fuse.Plan) fuse.Report {
	b.t.Helper()
	report, err := b.try(plan)
	must(b.t, err)
	return report
}

// do applies a change that must succeed.
func (b *bench) do(change fuse.Change) fuse.Report {
	b.t.Helper()
	report := b.apply(b.prepare(change))
	equal(b.t, report.Failure, "")
	return report
}

func (b *bench) prepareUndo(id string) fuse.Plan {
	b.t.Helper()
	plan, err := b.fuse.PrepareUndo(b.t.Context(), b.machine, id, func(fuse.Command) bool { return true })
	must(b.t, err)
	return b.stored(plan)
}

func (b *bench) undo(id string) fuse.Report {
	b.t.Helper()
	report := b.apply(b.prepareUndo(id))
	equal(b.t, report.Failure, "")
	return report
}

func (b *bench) status(id string) fuse.Status {
	b.t.Helper()
	entry, err := b.fuse.Entry(id)
	must(b.t, err)
	return entry.Status
}

func card(plan fuse.Plan) string {
	return strings.Join(append(append(append(plan.Diffs, plan.Notes...), plan.Warnings...), plan.Undo), "\n")
}

func receipt(report fuse.Report) string {
	return strings.Join(append(report.Notes, report.Failure), "\n")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%v\nwant:\n%v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
