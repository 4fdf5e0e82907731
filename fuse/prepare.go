package fuse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/pipe-chatops/pipe/security/classify"
)

// headroom is what backups must leave free, so that they never take the room
// that Pipe's database needs.
const headroom = 10 << 20

// replacementGap starts the gaps that Compose leaves.
const replacementGap = "the replacement of "

// planner builds one plan.
type planner struct {
	*Plan
	fuse    *Fuse
	machine Machine
	// saved is the size of the backups so far.
	saved int64
	// probeSites asks for site checks, and stops says that the change is meant to take something down.
	probeSites, stops bool
	// hasInverse is set if the caller has supplied the way back.
	hasInverse bool
	// ways lists what an undo does, for the sentence that says so.
	ways []string
}

// Prepare works out how a change would be backed up, checked and undone. It
// changes nothing.
func (f *Fuse) Prepare(ctx context.Context, m Machine, change Change) (Plan, error) {
	if (change.Script == "") == (change.File == nil) {
		return Plan{}, errors.New("a change is either a script or a file")
	}
	effects := change.Effects
	p := &planner{fuse: f, machine: m, hasInverse: len(change.Inverse) > 0, Plan: &Plan{Summary: change.Summary, Target: m.target, Work: work{
		Script: change.Script, Dir: change.Dir, Timeout: change.Timeout, MaxOutput: change.MaxOutput,
		Detached: change.Script != "" && (change.Detach || effects.Packages), Sudo: effects.Sudo,
	}}}
	if change.File != nil {
		if err := p.planFile(ctx, *change.File); err != nil {
			return Plan{}, err
		}
	} else {
		p.planWrites(ctx, effects.Writes)
		p.planDeletes(ctx, effects.Deletes)
	}
	for _, backup := range change.Backups {
		p.backUp(ctx, backup, false)
	}
	if !p.Work.Own {
		p.planValidators(ctx)
		p.planServices(ctx, effects)
		p.planContainers(ctx, effects)
		p.planRepos(ctx, effects.Repos)
		p.planCrontabs(ctx, effects.Crontabs)
		p.planFirewalls(ctx, effects)
		p.planNetwork(ctx, effects)
		p.planEarlier(ctx)
		p.planSites(ctx)
	}
	p.planSafeguards(change)
	p.noteGaps(effects)
	p.finish()
	return *p.Plan, ctx.Err()
}

func (p *planner) planSafeguards(change Change) {
	for _, script := range change.Before {
		p.addCheck(check{Name: script, Script: script, Dir: change.Dir, Blocks: true, OnlyBefore: true})
	}
	for _, script := range change.After {
		p.addCheck(check{Name: script, Script: script, Dir: change.Dir, Demanded: true, OnlyAfter: true})
	}
	for _, script := range change.Inverse {
		p.Work.Inverse = append(p.Work.Inverse, command{Text: script, Dir: change.Dir})
		p.ways = append(p.ways, "runs: "+script)
	}
}

func (p *planner) noteGaps(effects classify.Effects) {
	if p.hasInverse {
		// Whoever supplies an inverse has kept the earlier images for it.
		p.Work.Gaps = slices.DeleteFunc(p.Work.Gaps, func(gap string) bool { return strings.HasPrefix(gap, replacementGap) })
	}
	if effects.Packages {
		p.gap("changes to packages")
	}
	if effects.Opaque && !effects.Packages && !p.hasInverse {
		p.gap("whatever the program itself changes")
	}
	if p.Work.Detached {
		p.note("Runs on its own: no time limit or restart of Pipe cuts it off.")
	}
}

// finish writes the sentences that sum the plan up.
func (p *planner) finish() {
	p.checkRoom()
	var saved []string
	for _, s := range p.Work.Files {
		if p.Work.restores(s) {
			saved = append(saved, s.Path)
		} else {
			p.gap(s.Path)
		}
	}
	if len(saved) > 0 {
		p.note("Backs up %s.", listed(saved))
		p.ways = slices.Insert(p.ways, 0, "puts back "+counted(len(saved), "path"))
	}
	p.noteChecks()
	p.Undo = undoSentence(p.ways, p.Work.Gaps)
	if p.Work.Guarded && len(p.ways) == 0 && len(p.Work.Earlier) == 0 {
		p.Work.Guarded = false
		p.warn(unguardedWarning)
	}
	if p.Work.Guarded {
		p.warn("This could lock you out, so it reverts by itself after %s unless you press Keep.", spoken(p.fuse.keepWithin))
	}
}

// checkRoom gives up the backups if the journal's disk has no room for them.
func (p *planner) checkRoom() {
	var disk syscall.Statfs_t
	if syscall.Statfs(p.fuse.dir, &disk) != nil {
		return
	}
	free := int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // narrower on macOS
	noInodes := disk.Files > 0 && disk.Ffree < uint64(len(p.Work.Files))+8
	if free >= p.saved+headroom && !noInodes {
		return
	}
	p.Work.NoRoom = true
	if p.saved == 0 {
		return
	}
	p.NoBackup, p.Work.Lossy = true, true
	p.warn("No backup: the disk that holds Pipe's journal has no room for one (%s free).", byteCount(free))
	for i, s := range p.Work.Files {
		if s.Hash != "" && s.Unsaved == "" {
			p.Work.Files[i].Unsaved = "the disk is full"
		}
	}
}

func undoSentence(ways, gaps []string) string {
	switch {
	case len(ways) == 0 && len(gaps) == 0:
		return "There will be nothing to undo."
	case len(ways) == 0:
		return "This cannot be undone: Pipe has no way to revert " + listed(gaps) + "."
	case len(gaps) == 0:
		return "Can be undone: /undo " + strings.Join(ways, "; ") + "."
	default:
		return "Can be undone only in part: /undo " + strings.Join(ways, "; ") + ". It cannot revert " + listed(gaps) + "."
	}
}

func (p *planner) note(format string, args ...any) {
	p.Notes = appendNew(p.Notes, fmt.Sprintf(format, args...))
}

func (p *planner) warn(format string, args ...any) {
	p.Warnings = appendNew(p.Warnings, fmt.Sprintf(format, args...))
}

func (p *planner) gap(what string) { p.Work.Gaps = appendNew(p.Work.Gaps, what) }

// privileged gives one of the fuse's commands the rights that the change has.
func (w work) privileged(text string) string {
	if w.Sudo {
		return "sudo -n " + text
	}
	return text
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// listed joins the first few items.
func listed(items []string) string {
	const shown = 6
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
