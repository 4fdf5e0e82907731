package fuse

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
)

// Command is a script that an undo would run.
type Command struct {
	Text, Dir string
}

// PrepareUndo works out how an entry would be reverted, and changes nothing.
// Each command is offered to allow, and left out with a warning if refused.
func (f *Fuse) PrepareUndo(ctx context.Context, m Machine, id string, allow func(Command) bool) (Plan, error) {
	r, err := f.loadUndoable(id)
	if err != nil {
		return Plan{}, err
	}
	if r.Target != m.target {
		return Plan{}, fmt.Errorf("entry %s is for target %q, not %q", id, r.Target, m.target)
	}
	p := &planner{fuse: f, machine: m, Plan: &Plan{
		Summary: fmt.Sprintf("undo %s: %s", id, r.Summary), Target: r.Target,
		Work: work{Undoes: id, Own: r.Own, Sudo: r.Work.Sudo},
	}}
	restored, err := p.planRestores(ctx, r)
	if err != nil {
		return Plan{}, err
	}
	p.planInverseStates(ctx, r)
	if !r.Own {
		p.planValidators(ctx)
		p.planReloads(ctx, r)
		p.planSites(ctx)
	}
	for _, c := range r.commands(restored, p.Work.Loads) {
		if !allow(Command{c.Text, c.Dir}) {
			p.warn("Skipped, because it is forbidden: %s", c.Text)
			continue
		}
		p.Work.Commands = append(p.Work.Commands, c)
		p.note("Runs: %s", commandLine([]command{c}))
	}
	if len(r.Work.Inverse) > 0 {
		p.gap("what its commands do")
	}
	if !r.RevertsAt.IsZero() {
		// This returns to a state in which people could get in.
		p.Work.Guarded = false
	}
	if r.Status == Interrupted {
		p.note("The change was interrupted, so it may have run in part or not at all.")
	}
	if len(r.Work.Gaps) > 0 {
		p.warn("This does not revert %s.", listed(r.Work.Gaps))
	}
	p.finish()
	return *p.Plan, ctx.Err()
}

// Commands returns the scripts that an undo plan runs.
func (p Plan) Commands() []Command {
	var commands []Command
	for _, c := range p.Work.Commands {
		commands = append(commands, Command{c.Text, c.Dir})
	}
	return commands
}

func (f *Fuse) loadUndoable(id string) (*record, error) {
	r, err := f.load(id)
	switch {
	case err != nil:
		return nil, err
	case r.Undoable:
		return r, nil
	case r.Status == Running:
		return nil, fmt.Errorf("Change %s is still running.", id)
	case r.Status == Undone || r.Status == Restored || r.Status == Reverted:
		return nil, fmt.Errorf("Change %s has already been %s.", id, r.Status)
	case len(r.Work.Gaps) > 0:
		return nil, fmt.Errorf("Change %s cannot be undone: Pipe has no way to revert %s.", id, listed(r.Work.Gaps))
	}
	return nil, fmt.Errorf("Change %s left nothing to undo.", id)
}

// planRestores shows, for each file, the way from what is there now to its backup.
func (p *planner) planRestores(ctx context.Context, r *record) ([]snapshot, error) {
	changed := byPath(r.changedFiles())
	var differing []string
	for _, backup := range changed {
		backup, err := p.fuse.withContent(r.ID, backup)
		if err != nil {
			return nil, err
		}
		if dir := path.Dir(backup.Path); !r.Own && backup.Kind != files.Absent && p.isGone(ctx, dir, changed) {
			return nil, fmt.Errorf("%s cannot be put back, because %s no longer exists. Create that directory and undo again.", backup.Path, dir)
		}
		now := p.keep(p.machine.again(ctx, backup))
		if !backup.matches(now) {
			differing = append(differing, now.Path)
		}
		backup.secret = backup.isSecret()
		p.showDiff(now, backup)
		if now.Kind == backup.Kind && now.Hash != backup.Hash && now.Attributes() != backup.Attributes() {
			p.note("%s: mode and owner %s become %s.", now.Path, now.Attributes(), backup.Attributes())
		}
	}
	if edited := p.machine.editedSince(ctx, r); len(edited) > 0 {
		p.Overwrites = true
		p.warn("Edited again since this change: %s. Undoing overwrites that later edit, as the diff shows.", listed(edited))
	} else if len(r.After) == 0 && len(differing) > 0 {
		p.Overwrites = true
		p.warn("Pipe did not see how the change left %s, so the diff may include a later edit. Undoing overwrites that too.", listed(differing))
	}
	return changed, nil
}

// isGone reports whether a directory is missing, and not among the backups either.
func (p *planner) isGone(ctx context.Context, dir string, backups []snapshot) bool {
	if slices.ContainsFunc(backups, func(s snapshot) bool { return s.Path == dir }) {
		return false
	}
	info, err := p.machine.files.Stat(ctx, dir)
	return err == nil && info.Kind == files.Absent
}

func (p *planner) planInverseStates(ctx context.Context, r *record) {
	for i, h := range r.States {
		if !h.changed() {
			continue
		}
		p.holdState(ctx, h.State)
		now, err := p.machine.hold(ctx, p.Work, h.State)
		if err != nil {
			continue
		}
		if len(h.After) > 0 && !slices.Equal(now, h.After) && !slices.Equal(now, h.Before) {
			p.Overwrites = true
			p.warn("Changed again since: %s. Undoing overwrites that later change.", h.State)
		}
		if diff := udiff.Unified(h.State.String(), h.State.String(), now[0].Input, h.Before[0].Input); diff != "" {
			p.Diffs = append(p.Diffs, diff)
		}
		r.States[i].After = now
		p.Work.Guarded = p.Work.Guarded || h.State.Kind == firewall || h.State.Kind == routing
		if h.State.Kind == unitActivity && slices.Contains(h.Before, holder{work: p.Work}.command("systemctl", "start", h.State.Subject)) {
			p.checkUnit(ctx, h.State.Subject, true)
		}
	}
}

// planReloads makes the services that have loaded the change load its undoing.
func (p *planner) planReloads(ctx context.Context, r *record) {
	if len(p.Work.Files) == 0 && !slices.ContainsFunc(r.States, func(h held) bool { return h.State.isContent() }) {
		return
	}
	for _, server := range servers() {
		if !slices.ContainsFunc(r.Paths, server.owns) {
			continue
		}
		if s, ok := p.running(ctx, server); ok {
			p.addLoad(s)
		}
	}
	records, _ := p.fuse.records()
	for _, later := range records {
		if later.Target != r.Target || later.Time.Before(r.Time) {
			continue
		}
		for _, s := range later.Work.Loads {
			if (later.ID == r.ID || r.edits(s)) && (s.Unit == "" || p.machine.unitWanted(ctx, s.Unit)) {
				p.addLoad(s)
			}
		}
		if later.ID == r.ID || slices.Contains(later.Work.Earlier, r.ID) {
			p.noteBroken(later)
		}
	}
	for _, s := range p.Work.Loads {
		p.probeSites = true
		if s.Unit != "" {
			p.checkUnit(ctx, s.Unit, false)
		}
	}
}

// noteBroken lets an undo bring back a fault that the change had mended.
func (p *planner) noteBroken(r *record) {
	if len(r.Mended) > 0 {
		p.Work.Broken = true
		p.warn("This failed before the change, and will probably fail again: %s.", listed(r.Mended))
	}
}

// undoing returns the change that an undo plan stands for.
func (a *attempt) undoing() (func(context.Context) error, error) {
	r, err := a.fuse.loadUndoable(a.Undoes)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStale, err)
	}
	back := rollback{commands: a.Work.Commands}
	for _, backup := range r.changedFiles() {
		if backup, err = a.fuse.withContent(r.ID, backup); err != nil {
			return nil, err
		}
		back.files = append(back.files, backup)
	}
	return func(ctx context.Context) error {
		// Half an undo is worse than either state, so it is not stopped.
		ctx = context.WithoutCancel(ctx)
		if !r.RevertsAt.IsZero() {
			if err := a.fuse.disarm(ctx, a.machine, r); err != nil {
				return err
			}
		}
		return a.revert(ctx, back)
	}, nil
}

// markUndone also revives the entry that an undone undo had reverted.
func (f *Fuse) markUndone(id string) {
	var revived string
	_ = f.update(id, func(r *record) { r.Status, revived = Undone, r.Undoes })
	if revived != "" {
		_ = f.update(revived, func(r *record) {
			if r.Status == Undone {
				r.Status = Done
			}
		})
	}
}
