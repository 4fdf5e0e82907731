package fuse

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
	"github.com/pipe-chatops/pipe/security/paths"
)

// attempt is one run of a plan.
type attempt struct {
	*record
	fuse    *Fuse
	machine Machine
	run     Run
	report  Report
	// journalled is false when a full disk let the change run without an entry.
	journalled bool
}

// Apply runs a plan on the machine that it was prepared for. With an error
// other than ErrDetached nothing has run; a change that ran and went wrong is
// described in the report. If ctx ends, the script is killed and what it had
// changed is put back.
func (f *Fuse) Apply(ctx context.Context, m Machine, plan Plan, run Run) (Report, error) {
	if plan.Target != m.target {
		return Report{}, fmt.Errorf("the plan is for target %q, not %q", plan.Target, m.target)
	}
	if plan.Work.Script == "" && plan.Work.File == nil && plan.Work.Undoes == "" {
		return Report{}, errors.New("the plan is empty")
	}
	a := f.newAttempt(m, run, &record{Work: plan.Work, Approved: run.Approved, Entry: Entry{
		Summary: plan.Summary, Target: plan.Target, Actor: run.Actor, Owner: run.Owner, Group: run.Group, Caller: run.Caller,
		Status: Running, Undoes: plan.Work.Undoes, Own: plan.Work.Own, Detached: plan.Work.Detached,
	}})
	unlock, err := f.lock(ctx, plan, a.run.Progress)
	if err != nil {
		return Report{}, err
	}
	defer unlock()

	if run.Rejudge != nil {
		if err := run.Rejudge(); err != nil {
			return Report{}, fmt.Errorf("%w: %w", ErrStale, err)
		}
	}
	change, err := a.begin(ctx)
	if err != nil {
		return Report{}, err
	}
	return a.conclude(ctx, change(ctx))
}

func (f *Fuse) newAttempt(m Machine, run Run, r *record) *attempt {
	if run.Progress == nil {
		run.Progress = func(string) {}
	}
	return &attempt{record: r, fuse: f, machine: m, run: run}
}

// begin does everything that comes before the change, and returns the change.
func (a *attempt) begin(ctx context.Context) (change func(context.Context) error, err error) {
	if err := a.capture(ctx); err != nil {
		return nil, err
	}
	switch {
	case a.Work.File != nil:
		change = a.writeFile
	case a.Work.Undoes != "":
		if change, err = a.undoing(); err != nil {
			return nil, err
		}
	default:
		change = a.runScript
	}
	a.Baseline = a.machine.baseline(ctx, a.Work.Checks)
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("stopped before the change began: %w", err)
	}
	for i, c := range a.Work.Checks {
		if c.Blocks && a.Baseline[i].Verdict == failed {
			return nil, fmt.Errorf("Nothing ran, because %s fails. Mend that first:\n%s", c.Name, a.Baseline[i].Detail)
		}
	}
	a.ID, a.Time = a.fuse.newID(), time.Now()
	for _, s := range a.Before {
		a.Paths = append(a.Paths, s.Path)
	}
	if err := a.fuse.create(a.record); err == nil {
		a.journalled = true
	} else if a.Work.NoRoom {
		a.note("Not in the journal, so it cannot be undone: %v.", err)
	} else {
		return nil, fmt.Errorf("%w: the backup could not be written: %w", ErrStale, err)
	}
	if err := a.arm(ctx); err != nil {
		a.fuse.discard(a.ID)
		return nil, fmt.Errorf("Nothing ran, because the lock-out guard could not be set: %w", err)
	}
	return change, nil
}

// capture reads what the change may alter, and compares it with the plan.
func (a *attempt) capture(ctx context.Context) error {
	for i, planned := range slices.Concat(a.Work.Files, a.Work.Sources) {
		now := a.machine.again(ctx, planned)
		if !planned.matches(now) && !a.leftByEarlierStep(now) {
			return fmt.Errorf("%w: %s has changed since", ErrStale, planned.Path)
		}
		if i >= len(a.Work.Files) {
			continue
		}
		if planned.Unsaved != "" {
			now.Unsaved = planned.Unsaved
		} else if now.Unsaved != "" {
			return fmt.Errorf("%w: %s can no longer be backed up: %s", ErrStale, now.Path, now.Unsaved)
		}
		a.Before = append(a.Before, now)
	}
	for _, d := range a.Work.Deletions {
		// A little growth is normal among logs and sessions.
		if now, err := a.machine.measure(ctx, d.Delete, a.Work.Dir); err == nil && now.Files > d.Shown.Files+d.Shown.Files/10 {
			return fmt.Errorf("%w: it would now remove %s under %s, not %d", ErrStale, counted(now.Files, "file"), d.Path, d.Shown.Files)
		}
	}
	for _, s := range a.Work.States {
		commands, err := a.machine.hold(ctx, a.Work, s)
		if err != nil {
			return fmt.Errorf("%w: the state of %s can no longer be read: %w", ErrStale, s, err)
		}
		a.States = append(a.States, held{State: s, Before: commands})
	}
	return nil
}

func (a *attempt) leftByEarlierStep(now snapshot) bool {
	records, _ := a.fuse.records()
	return a.Group != "" && slices.ContainsFunc(records, func(r *record) bool {
		return r.Group == a.Group && r.Target == a.Target &&
			slices.ContainsFunc(r.After, func(s snapshot) bool { return s.Path == now.Path && s.matches(now) })
	})
}

func (a *attempt) runScript(ctx context.Context) (err error) {
	defer a.heartbeat()()
	if a.run.Perform != nil {
		a.report.Output, err = a.run.Perform(ctx)
		return err
	}
	if a.Detached {
		return a.awaitJob(ctx, a.Work.Script)
	}
	a.report.Output, err = a.machine.shell.Run(ctx, a.script(a.Work.Script))
	return err
}

// heartbeat says, ever more rarely, that a script is still running.
func (a *attempt) heartbeat() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	advice := " /stop ends it."
	if a.Detached {
		advice = ""
	}
	var beating sync.WaitGroup
	beating.Go(func() {
		for wait, started := 30*time.Second, time.Now(); pause(ctx, wait); wait = min(2*wait, 5*time.Minute) {
			a.run.Progress(fmt.Sprintf("Still running after %s.%s", spoken(time.Since(started)), advice))
		}
	})
	return func() { cancel(); beating.Wait() }
}

func (a *attempt) script(text string) Script {
	return Script{Text: text, Dir: a.Work.Dir, Timeout: a.Work.Timeout, MaxOutput: a.Work.MaxOutput, Progress: a.run.Output}
}

func (a *attempt) writeFile(ctx context.Context) error {
	file := a.Work.File
	if file.Remove {
		return a.machine.files.Put(ctx, files.Info{Path: file.Path, Kind: files.Absent}, nil)
	}
	fresh := func(name string, kind files.Kind) files.Info {
		info := private(name, kind)
		if !file.Own {
			info.Mode |= info.Mode >> 3 & 0o050
			info.Mode |= info.Mode >> 3 & 0o005
		}
		return info
	}
	want := fresh(file.Path, files.Regular)
	for _, s := range byPath(a.Before) {
		if s.Path == file.Path && s.Kind == files.Regular {
			want = s.Info
		} else if s.Kind == files.Absent && paths.Within(path.Dir(file.Path), s.Path) {
			if err := a.machine.files.Put(ctx, fresh(s.Path, files.Directory), nil); err != nil {
				return err
			}
		}
	}
	want.Size = int64(len(file.Content))
	return a.machine.files.Put(ctx, want, file.Content)
}

func (a *attempt) note(format string, args ...any) {
	a.report.Notes = append(a.report.Notes, fmt.Sprintf(format, args...))
}
