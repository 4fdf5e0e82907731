package fuse_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

func TestTheJournalKeepsFiftyEntriesForFourteenDays(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		edit := b.do(b.write("f", "x"))
		for range 55 {
			b.do(b.write("f", "x"))
		}
		entries, err := b.fuse.Entries()
		must(t, err)
		equal(t, len(entries), 50)
		equal(t, entries[49].ID, edit.Entry) // what can be undone outlasts what cannot

		time.Sleep(15 * 24 * time.Hour)
		b.do(b.write("f", "y"))
		left, err := os.ReadDir(b.options.Dir)
		must(t, err)
		equal(t, len(left), 1)
	})
}

func TestBackupsArePrivateAndVerified(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("echo old >f")
	id := b.do(b.write("f", "new")).Entry
	dir := filepath.Join(b.options.Dir, id)
	equal(t, b.sh("stat -c %a "+dir+" "+dir+"/*"), "700\n600\n600")
	b.sh("for f in " + dir + "/*; do [ ${f##*/} = entry.json ] || echo bad >$f; done")
	_, err := b.fuse.PrepareUndo(t.Context(), b.machine, id, nil)
	contains(t, fmt.Sprint(err), "missing or damaged")
}

func TestOnlyAWellFormedIDReachesTheDisk(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("echo {} >entry.json")
	for _, id := range []string{"", "../work", "../work/", "0000000", "00000000"} {
		if _, err := b.fuse.Entry(id); !errors.Is(err, fuse.ErrNoEntry) {
			t.Errorf("%q: %v", id, err)
		}
	}
}

func TestRepeatedUndosWalkBackThroughOnePersonsChanges(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.do(b.write("f", "1"))
	b.do(b.write("f", "2"))
	b.do(b.known("true", classify.Effects{}))
	_, err := b.fuse.Apply(t.Context(), b.machine, b.prepare(b.write("theirs", "x")), fuse.Run{Owner: "test:2"})
	must(t, err)
	for range 2 {
		steps, err := b.fuse.Last("test:1")
		must(t, err)
		b.undo(steps[0].ID)
	}
	_, err = b.fuse.Last("test:1")
	equal(t, errors.Is(err, fuse.ErrNoEntry), true)
	equal(t, b.sh("echo *"), "theirs")
}

func TestChangesToOneMachineTakeTurns(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	plan := b.prepare(b.known("mkdir busy && sleep 0.05 && rmdir busy", classify.Effects{}))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if report, err := b.try(plan); err != nil || report.Failure != "" {
				t.Errorf("%+v, %v", report, err)
			}
		})
	}
	group.Wait()
}

// jobShell hands detached scripts to a test.
type jobShell struct {
	*bench
	job func(context.Context, fuse.Script) (fuse.Output, error)
}

func (s jobShell) Run(ctx context.Context, script fuse.Script) (fuse.Output, error) {
	if script.Job != "" {
		return s.job(ctx, script)
	}
	return s.bench.Run(ctx, script)
}

func TestAPackageChangeOutlastsStopAndIsVerifiedAfterARestart(t *testing.T) {
	t.Parallel()
	b, stopping := newBench(t), make(chan struct{})
	b.options.Stopping = stopping
	b.reopen()
	change := b.known("upgrade", classify.Effects{Packages: true})
	change.After = []string{"test -e upgraded"}
	plan := b.prepare(change)
	contains(t, plan.Undo, "cannot be undone", "packages")

	ctx, stop := context.WithCancel(t.Context())
	_, err := b.fuse.Apply(ctx, b.fuse.Local(jobShell{b, func(ctx context.Context, _ fuse.Script) (fuse.Output, error) {
		if stop(); ctx.Err() != nil {
			t.Error("a stop reached the job")
		}
		close(stopping)
		<-ctx.Done()
		return fuse.Output{}, ctx.Err()
	}}), plan, fuse.Run{})
	equal(t, errors.Is(err, fuse.ErrDetached), true)

	b.options.Stopping = nil
	b.reopen()
	left, err := b.fuse.Recover()
	must(t, err)
	equal(t, left[0].Status, fuse.Running)
	report, err := b.fuse.Resume(t.Context(), b.fuse.Local(jobShell{b, func(_ context.Context, script fuse.Script) (fuse.Output, error) {
		equal(t, script.Text, "")
		return fuse.Output{Text: "3 upgraded"}, nil
	}}), left[0].ID)
	must(t, err)
	contains(t, report.Output.Text+report.Failure, "3 upgraded", "Check failed: test -e upgraded")
}

func TestAPluginsSafeguards(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("echo 1 >lock")
	change := b.known("echo 2 >lock", classify.Effects{Opaque: true})
	change.Backups, change.Before, change.Inverse = []string{b.dir + "/lock"}, []string{"test -e ready"}, []string{"touch reverted", "touch forbidden"}
	_, err := b.try(b.prepare(change))
	contains(t, fmt.Sprint(err), "Nothing ran", "test -e ready")

	b.sh("touch ready")
	plan, err := b.fuse.PrepareUndo(t.Context(), b.machine, b.do(change).Entry, func(c fuse.Command) bool { return c.Text != "touch forbidden" })
	must(t, err)
	contains(t, card(plan), "Runs: touch reverted", "Skipped, because it is forbidden: touch forbidden")
	b.apply(plan)
	equal(t, b.sh("cat lock; echo *"), "1\nlock ready reverted")
}
