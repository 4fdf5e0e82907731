package fuse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
	"github.com/pipe-chatops/pipe/fuse/internal/shell"
	"github.com/pipe-chatops/pipe/security/paths"
)

const inverseTimeout = 15 * time.Minute

// rollback leads back to an earlier state: first the files, then the commands.
type rollback struct {
	files    []snapshot
	commands []command
}

func (r *record) undoable() bool {
	return (r.Status == Done || r.Status == Failed || r.Status == Interrupted) && r.undoableWhenDone()
}

func (r *record) undoableWhenDone() bool {
	return len(r.changedFiles()) > 0 || slices.ContainsFunc(r.States, held.changed) || len(r.Work.Inverse) > 0
}

// restores reports whether a snapshot may be put back. It may not over what
// could be the only copy of something deleted without a backup, as after mv.
func (w work) restores(s snapshot) bool { return s.Unsaved == "" && (!w.Lossy || !s.Receives) }

// changedFiles returns the backups of the paths that the change altered, or
// of all of them if its end was not seen.
func (r *record) changedFiles() []snapshot {
	var changed []snapshot
	for i, s := range r.Before {
		if r.Work.restores(s) && (i >= len(r.After) || !s.matches(r.After[i])) {
			changed = append(changed, s)
		}
	}
	return changed
}

// editedSince returns the paths that are no longer as the change left them.
func (m Machine) editedSince(ctx context.Context, r *record) []string {
	var edited []string
	for i, s := range r.After {
		if !s.matches(r.Before[i]) && !s.matches(m.again(ctx, s)) {
			edited = append(edited, s.Path)
		}
	}
	return edited
}

// commands returns what follows the restored files: the states that services
// read, the services' reloads, and then whatever was started or stopped.
func (r *record) commands(restored []snapshot, services []service) []command {
	var content, activity []command
	for _, h := range slices.Backward(r.States) {
		if h.changed() && h.State.isContent() {
			content = append(content, inverse(h.After, h.Before)...)
		} else if h.changed() {
			activity = append(activity, inverse(h.After, h.Before)...)
		}
	}
	commands := slices.Concat(content, r.Work.Inverse)
	if slices.ContainsFunc(restored, func(s snapshot) bool { return paths.Within(s.Path, unitDir) }) {
		commands = append(commands, command{Text: r.Work.privileged("systemctl daemon-reload")})
	}
	if len(restored)+len(content) > 0 {
		for _, s := range services {
			if s.Unit != "" && r.Status != Done {
				// A unit that has hit its start limit refuses to restart.
				commands = appendNew(commands, command{Text: r.Work.privileged(shell.Join("systemctl", "reset-failed", s.Unit))})
			}
			commands = appendNew(commands, s.Reload)
		}
	}
	return append(commands, activity...)
}

// rollback covers this change and the earlier edits that it loaded, as far as
// nobody has touched their files since. It returns those entries too.
func (a *attempt) rollback(ctx context.Context, services []service) (back rollback, earlier []string, err error) {
	oldest := map[string]snapshot{}
	collect := func(r *record) error {
		for _, s := range r.changedFiles() {
			if oldest[s.Path], err = a.fuse.withContent(r.ID, s); err != nil {
				return err
			}
		}
		return nil
	}
	if err := collect(a.record); err != nil {
		return back, nil, err
	}
	for _, id := range a.Work.Earlier {
		r, err := a.fuse.load(id)
		if err != nil || !r.Undoable || !a.machine.leadsTo(ctx, r, oldest) {
			continue
		}
		if err := collect(r); err != nil {
			return back, nil, err
		}
		earlier = append(earlier, id)
	}
	for _, s := range oldest {
		back.files = append(back.files, s)
	}
	back.commands = a.commands(back.files, services)
	return back, earlier, nil
}

// leadsTo reports whether each file that an entry changed is as it left it,
// or will be once the later changes are put back.
func (m Machine) leadsTo(ctx context.Context, r *record, later map[string]snapshot) bool {
	for i, left := range r.After {
		if left.matches(r.Before[i]) {
			continue
		}
		next, ok := later[left.Path]
		if !ok {
			next = m.again(ctx, left)
		}
		if !left.matches(next) {
			return false
		}
	}
	return true
}

// restore puts a failed change back and checks again.
func (a *attempt) restore(ctx context.Context) {
	back, earlier, err := a.rollback(ctx, a.Work.Loads)
	if err == nil && len(back.files)+len(back.commands) == 0 {
		return
	}
	a.run.Progress("It failed; putting things back")
	if err == nil {
		err = a.revert(ctx, back)
	}
	if err != nil {
		a.report.Failure += fmt.Sprintf("\nPutting it back failed too, so look at the server now: %v", err)
		return
	}
	a.Status, a.report.Restored = Restored, true
	for _, id := range earlier {
		_ = a.fuse.update(id, func(r *record) { r.Status = Restored })
	}
	a.report.Failure += "\n" + back.summary()
	if len(a.Work.Gaps) > 0 {
		a.note("Not put back: %s.", listed(a.Work.Gaps))
	}
	a.verifyRestored(ctx)
}

func (b rollback) summary() string {
	var paths, parts []string
	for _, s := range byPath(b.files) {
		paths = append(paths, s.Path)
	}
	if len(paths) > 0 {
		parts = append(parts, "restored "+listed(paths))
	}
	if len(b.commands) > 0 {
		parts = append(parts, "ran "+commandLine(b.commands))
	}
	return "The change was put back: " + strings.Join(parts, "; ") + "."
}

// verifyRestored repeats the checks that passed before the change.
func (a *attempt) verifyRestored(ctx context.Context) {
	var checks []check
	for i, c := range a.Work.Checks {
		if a.Baseline[i].Verdict == passed && !c.OnlyBefore {
			checks = append(checks, c)
		}
	}
	var good []string
	for i, found := range concurrently(checks, func(_ int, c check) finding { return a.machine.await(ctx, c) }) {
		if found.Verdict == passed {
			good = append(good, checks[i].Name)
		} else {
			a.report.Failure += fmt.Sprintf("\nStill wrong after the restore, so look at the server now: %s: %s", checks[i].Name, found.Detail)
		}
	}
	if len(good) > 0 {
		a.note("Checked after the restore: %s.", strings.Join(good, "; "))
	}
}

// revert carries a rollback out. It goes on after an error, since each part
// that is put back is worth having.
func (a *attempt) revert(ctx context.Context, back rollback) error {
	var errs []error
	for _, s := range restoreOrder(back.files) {
		now := a.machine.again(ctx, s)
		if s.matches(now) {
			continue
		}
		if s.Kind == files.Absent && now.Kind == files.Directory {
			if _, err := a.machine.files.Walk(ctx, s.Path, 0); errors.Is(err, files.ErrTooMany) {
				a.note("%s stays, because it is not empty.", s.Path)
				continue
			}
		}
		errs = append(errs, a.machine.putBack(ctx, s))
	}
	for _, c := range back.commands {
		script := Script{Text: c.Text, Dir: c.Dir, Input: []byte(c.Input), Timeout: inverseTimeout}
		if _, err := succeeded(a.machine.run(ctx, script)); err != nil && !c.optional() {
			errs = append(errs, fmt.Errorf("%s: %w", c, err))
		}
	}
	return errors.Join(errs...)
}

// optional reports whether the command may fail: reset-failed does for a unit that is not loaded.
func (c command) optional() bool { return strings.Contains(c.Text, "systemctl reset-failed ") }

// restoreOrder removes children before their parents, then creates parents before their children.
func restoreOrder(snapshots []snapshot) []snapshot {
	var removals, rest []snapshot
	for _, s := range byPath(snapshots) {
		if s.Kind == files.Absent {
			removals = append(removals, s)
		} else {
			rest = append(rest, s)
		}
	}
	slices.Reverse(removals)
	return append(removals, rest...)
}

func byPath(snapshots []snapshot) []snapshot {
	return slices.SortedFunc(slices.Values(snapshots), func(a, b snapshot) int { return strings.Compare(a.Path, b.Path) })
}
