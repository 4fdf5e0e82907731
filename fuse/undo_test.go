package fuse_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"

	"github.com/pipe-chatops/pipe/fuse"
)

func TestUndoingAnInterruptedChangeNeverOverwritesUnasked(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("echo old >f")
	plan, died := b.prepare(b.script("echo new >f")), make(chan struct{})
	go func() {
		defer close(died)
		_, _ = b.fuse.Apply(t.Context(), b.machine, plan, fuse.Run{Perform: func(context.Context) (fuse.Output, error) {
			runtime.Goexit()
			return fuse.Output{}, nil
		}})
	}()
	<-died
	b.reopen()
	left, err := b.fuse.Recover()
	must(t, err)
	equal(t, b.prepareUndo(left[0].ID).Overwrites, false)

	b.sh("echo by hand >f")
	undo := b.prepareUndo(left[0].ID)
	equal(t, undo.Overwrites, true)
	contains(t, card(undo), "-by hand", "later edit")
}

func TestUndoNamesADirectoryThatHasGone(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.sh("mkdir d; echo old >d/f")
	id := b.do(b.script("echo new >d/f")).Entry
	b.sh("rm -r d")
	_, err := b.fuse.PrepareUndo(t.Context(), b.machine, id, func(fuse.Command) bool { return true })
	contains(t, fmt.Sprint(err), "/d no longer exists")

	b.sh("mkdir d")
	b.undo(id)
	contains(t, b.sh("cat d/f"), "old")
}
