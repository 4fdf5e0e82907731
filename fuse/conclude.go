package fuse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
)

// conclude verifies a change that has run, restores it if it made things
// worse, and closes its entry.
func (a *attempt) conclude(ctx context.Context, runErr error) (Report, error) {
	if errors.Is(runErr, ErrDetached) {
		return Report{Entry: a.ID}, ErrDetached
	}
	// Only waiting may be stopped from here on: the books must be kept.
	lasting := context.WithoutCancel(ctx)
	if a.Detached {
		ctx = lasting
	}
	a.report.Notes = append(a.report.Notes, a.report.Output.Notes...)
	a.observeResult(lasting)

	switch code := a.report.Output.ExitCode; {
	case runErr != nil && ctx.Err() != nil:
		a.report.Failure = "It was stopped before it had finished."
	case runErr != nil:
		a.report.Failure = fmt.Sprintf("It did not finish: %v.", runErr)
	case code != 0:
		a.report.Failure = fmt.Sprintf("It exited with code %d.", code)
	}
	// During a repair a failing command is expected, and its progress is kept.
	repairing := a.repairing()
	worse := a.report.Failure != "" && !repairing
	if a.report.Failure == "" || repairing || len(a.Work.Earlier) > 0 {
		worse = a.judge(ctx) || worse && a.undoableWhenDone()
	}

	a.Status = Done
	if a.report.Failure != "" {
		a.Status = Failed
	}
	if worse && !a.Work.Broken {
		a.restore(lasting)
	}
	a.settleGuard(lasting)
	a.close()
	return a.report, nil
}

// repairing reports whether what the change works on was broken beforehand.
// A site that was down says too little: it may have nothing to do with it.
func (a *attempt) repairing() bool {
	for i, c := range a.Work.Checks {
		if a.Baseline[i].Verdict == failed && c.Kind != checkSite {
			return true
		}
	}
	return false
}

// observeResult records the state that the change left, including the paths
// that it created in a tree.
func (a *attempt) observeResult(ctx context.Context) {
	known := map[string]bool{}
	for _, s := range a.Before {
		known[s.Path] = true
		a.After = append(a.After, a.machine.again(ctx, s))
	}
	for _, root := range a.After {
		if !root.Tree || root.Kind != files.Directory {
			continue
		}
		tree, _ := a.machine.files.Walk(ctx, root.Path, 2*maxTreeFiles)
		for _, info := range tree {
			if !known[info.Path] {
				known[info.Path] = true
				a.Before = append(a.Before, snapshot{Info: files.Info{Path: info.Path, Kind: files.Absent}, Receives: true})
				created := a.machine.complete(ctx, info, false)
				created.content = nil
				a.After = append(a.After, created)
			}
		}
	}
	for i, h := range a.States {
		a.States[i].After, _ = a.machine.hold(ctx, a.Work, h.State)
	}
	a.Paths = nil
	for i, s := range a.Before {
		if s.Unsaved != "" || !s.matches(a.After[i]) {
			a.Paths = append(a.Paths, s.Path)
		}
	}
}

// judge runs the checks, reports each, and says whether any got worse.
func (a *attempt) judge(ctx context.Context) (worse bool) {
	if slices.ContainsFunc(a.Work.Checks, func(c check) bool { return c.Retries > 0 }) {
		a.run.Progress("Checking the result")
	}
	var good, faults []string
	for i, found := range a.machine.verify(ctx, a.Work.Checks, a.Baseline) {
		c, before := a.Work.Checks[i], a.Baseline[i]
		if c.OnlyBefore {
			found = before
		}
		if before.Verdict == failed && found.Verdict == passed {
			a.Mended = append(a.Mended, c.Name)
		}
		switch {
		case found.Verdict == passed && found.Detail != "":
			good = append(good, fmt.Sprintf("%s (%s)", c.Name, found.Detail))
		case found.Verdict == passed:
			good = append(good, c.Name)
		case found.Verdict != failed:
			a.note("Unchecked: %s, because %s.", c.Name, found.Detail)
		case before.Verdict == failed && !c.Demanded:
			a.note("Fails as it did before: %s: %s", c.Name, found.Detail)
		case c.Advisory || a.Work.Broken || a.Approved && a.machine.retired(ctx, c):
			a.note("No longer true: %s: %s", c.Name, found.Detail)
		default:
			faults = append(faults, fmt.Sprintf("Check failed: %s: %s", c.Name, found.Detail))
			worse = worse || before.Verdict != failed
		}
	}
	if len(good) > 0 {
		a.note("Checked: %s.", strings.Join(good, "; "))
	}
	a.report.Failure = strings.TrimSpace(a.report.Failure + "\n" + strings.Join(faults, "\n"))
	return worse
}

// close writes the entry's final state. An undo marks its subject first, so
// that a crash in between leaves the undo to be reported, not repeated.
func (a *attempt) close() {
	if a.Undoes != "" && (a.Status == Done || a.Work.Broken && len(a.Paths) > 0) {
		a.fuse.markUndone(a.Undoes)
	}
	a.report.RevertsAt = a.RevertsAt
	if !a.journalled {
		return
	}
	a.fuse.journal.Lock()
	defer a.fuse.journal.Unlock()
	if err := a.fuse.save(a.record); err != nil {
		a.note("The journal could not record the result: %v.", err)
	}
	a.report.Entry, a.report.Undoable = a.ID, a.Undoable
	records, _ := a.fuse.records()
	a.fuse.prune(records)
}

func (f *Fuse) discard(id string) { _ = os.RemoveAll(filepath.Join(f.dir, id)) }

// awaitJob starts a detached script or, given none, only waits for it.
func (a *attempt) awaitJob(ctx context.Context, text string) (err error) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-a.fuse.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	defer func() { cancel(); <-watched }()

	if a.machine.shell == nil {
		return errNoShell
	}
	script := a.script(text)
	script.Job = a.ID
	a.report.Output, err = a.machine.shell.Run(ctx, script)
	if err != nil && ctx.Err() != nil {
		return ErrDetached
	}
	return err
}

// Resume waits for a detached change that an earlier process started, and
// then verifies it as Apply would have. The script is never started again.
func (f *Fuse) Resume(ctx context.Context, m Machine, id string) (Report, error) {
	r, err := f.load(id)
	if err != nil {
		return Report{}, err
	}
	if r.Status != Running || !r.Detached || r.Target != m.target {
		return Report{}, fmt.Errorf("entry %s is not a detached change under way on this machine", id)
	}
	a := f.newAttempt(m, Run{}, r)
	a.journalled = true
	unlock, err := f.lock(ctx, Plan{Target: r.Target}, a.run.Progress)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	err = a.awaitJob(ctx, "")
	if err == nil || errors.Is(err, ErrDetached) {
		return a.conclude(ctx, err)
	}
	a.Status, a.report.Failure = Interrupted, fmt.Sprintf("Its result is not known: %v.", err)
	a.close()
	return a.report, nil
}
