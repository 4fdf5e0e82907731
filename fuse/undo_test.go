package fuse_test

import (
	"context"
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
