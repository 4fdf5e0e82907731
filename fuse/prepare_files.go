package fuse

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
	"github.com/pipe-chatops/pipe/fuse/internal/shell"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/paths"
)

const measureTimeout = 20 * time.Second

// deletion is a removal that is counted instead of backed up.
type deletion struct {
	classify.Delete
	Shown files.Usage `json:"shown"`
}

func (p *planner) planFile(ctx context.Context, file File) error {
	if !path.IsAbs(file.Path) {
		return fmt.Errorf("%q is not an absolute path", file.Path)
	}
	file.Path = path.Clean(file.Path)
	if file.Own {
		file.Path = resolveLocal(file.Path)
	}
	info, err := p.machine.files.Stat(ctx, file.Path)
	if err != nil {
		return err
	}
	if info.Kind != files.Regular && info.Kind != files.Absent {
		return fmt.Errorf("%s is a %s, not a file", file.Path, info.Kind)
	}
	p.Work.File, p.Work.Own = &file, file.Own
	old := p.backUp(ctx, file.Path, false)
	next := old.holding(file.Content)
	if file.Remove {
		next = snapshot{Info: files.Info{Path: file.Path, Kind: files.Absent}}
	} else if !file.Own {
		p.warnOfStartup(file.Path)
	}
	p.showDiff(old, next)
	return nil
}

// backUp adds a path to the plan, with the missing directories above it.
func (p *planner) backUp(ctx context.Context, file string, attributesOnly bool) snapshot {
	if i := p.indexOf(file); i >= 0 && (attributesOnly || !p.Work.Files[i].AttributesOnly) {
		return p.Work.Files[i]
	}
	s := p.keep(p.machine.observe(ctx, file, attributesOnly))
	for dir := path.Dir(file); s.Kind == files.Absent && p.indexOf(dir) < 0; dir = path.Dir(dir) {
		parent := p.machine.observe(ctx, dir, false)
		if parent.Kind != files.Absent {
			break
		}
		p.keep(parent)
	}
	return s
}

func (p *planner) indexOf(file string) int {
	return slices.IndexFunc(p.Work.Files, func(s snapshot) bool { return s.Path == file })
}

// keep puts a snapshot in the plan, and says so if it is no use as a backup.
func (p *planner) keep(s snapshot) snapshot {
	if s.Kind == files.Special && paths.Within(s.Path, "/dev") {
		return s
	}
	switch {
	case s.Unsaved != "":
	case !s.Restorable:
		s.Unsaved = "Pipe has no right to put it back"
	case p.saved+int64(len(s.content)) > maxEntryBytes:
		s.Unsaved = "one change may back up " + byteCount(maxEntryBytes)
	default:
		p.saved += int64(len(s.content))
	}
	if s.Unsaved != "" {
		if len(p.Work.Gaps) < 5 {
			p.warn("No backup of %s: %s.", s.Path, s.Unsaved)
		}
		p.gap(s.Path)
		p.NoBackup = true
	}
	if i := p.indexOf(s.Path); i >= 0 {
		p.Work.Files[i] = s
	} else {
		p.Work.Files = append(p.Work.Files, s)
	}
	return s
}

func (p *planner) planWrites(ctx context.Context, writes []classify.Write) {
	drafts, removed := drafts{}, map[string]bool{}
	for _, write := range writes {
		s := p.backUp(ctx, write.Path, write.AttributesOnly)
		if i := p.indexOf(write.Path); write.Recursive && i >= 0 {
			p.Work.Files[i].Tree = !write.AttributesOnly
			p.backUpTree(ctx, s, write.AttributesOnly)
		}
		if !write.AttributesOnly {
			p.warnOfStartup(write.Path)
			if write.Edit == nil || write.Edit.CopyOf != "" {
				p.markReceiving(write.Path)
			}
			drafts[write.Path], removed[write.Path] = p.draft(ctx, drafts, s, write.Edit), write.Removed
		}
	}
	for _, s := range p.Work.Files {
		if next := drafts[s.Path]; removed[s.Path] {
			p.note("%s is written, and then removed or moved away.", s.Path)
		} else if next != nil {
			p.showDiff(s, *next)
		}
	}
}

func (p *planner) markReceiving(root string) {
	for i, s := range p.Work.Files {
		p.Work.Files[i].Receives = s.Receives || paths.Within(s.Path, root)
	}
}

func (p *planner) warnOfStartup(file string) {
	if paths.Of(file).Has(paths.Startup) || strings.HasPrefix(path.Base(file), "authorized_keys") {
		p.warn("%s takes effect by itself at boot, at login or on a timer, so what is written there can give persistent access to the server.", file)
	}
}

func (p *planner) backUpTree(ctx context.Context, root snapshot, attributesOnly bool) {
	if root.Kind != files.Directory {
		return
	}
	tree, err := p.machine.files.Walk(ctx, root.Path, maxTreeFiles)
	if err != nil {
		p.Work.Files[p.indexOf(root.Path)].Tree = false
		p.warn("No backup of what is in %s: %v.", root.Path, err)
		p.gap("what is in " + root.Path)
		p.NoBackup = true
		return
	}
	for _, info := range tree {
		if p.indexOf(info.Path) < 0 && info.Kind != files.Special {
			p.keep(p.machine.complete(ctx, info, attributesOnly))
		}
	}
}

func (p *planner) planDeletes(ctx context.Context, deletes []classify.Delete) {
	var single files.Usage
	var names []string
	for _, d := range deletes {
		info, err := p.machine.files.Stat(ctx, d.Path)
		if len(d.Lister) > 0 || err == nil && info.Kind == files.Directory && (d.Recursive || p.holdsUnsaved(ctx, d.Path)) {
			p.planDeletion(ctx, d)
			continue
		}
		s := p.backUp(ctx, d.Path, false)
		p.Work.Lossy = p.Work.Lossy || s.Unsaved != ""
		if s.Kind == files.Regular || s.Kind == files.Symlink {
			single.Files++
			single.Bytes += s.Size
			names = append(names, s.Path)
		}
	}
	if single.Files > 0 {
		p.note("Removes %s (%s): %s.", counted(single.Files, "file"), byteCount(single.Bytes), listed(names))
	}
}

// holdsUnsaved tells a directory that is moved away from one that is emptied and removed.
func (p *planner) holdsUnsaved(ctx context.Context, dir string) bool {
	tree, err := p.machine.files.Walk(ctx, dir, len(p.Work.Files))
	return err != nil || slices.ContainsFunc(tree, func(info files.Info) bool { return p.indexOf(info.Path) < 0 })
}

func (p *planner) planDeletion(ctx context.Context, d classify.Delete) {
	p.Work.Lossy = true
	p.gap("deletions under " + d.Path)
	usage, err := p.machine.measure(ctx, d, p.Work.Dir)
	if err != nil {
		p.warn("Could not count what this removes under %s: %v.", d.Path, err)
		return
	}
	p.note("Removes %s (%s) under %s.", counted(usage.Files, "file"), byteCount(usage.Bytes), d.Path)
	p.Work.Deletions = append(p.Work.Deletions, deletion{d, usage})
}

func (m Machine) measure(ctx context.Context, d classify.Delete, dir string) (files.Usage, error) {
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	if len(d.Lister) == 0 {
		return m.files.Measure(ctx, []string{d.Path}, true)
	}
	list, err := succeeded(m.run(ctx, Script{Text: shell.Join(d.Lister...), Dir: dir, Confine: true}))
	if err != nil || list == "" {
		return files.Usage{}, err
	}
	found := strings.Split(strings.TrimSuffix(list, "\x00"), "\x00")
	for i, file := range found {
		if !path.IsAbs(file) {
			found[i] = path.Join(dir, file)
		}
	}
	return m.files.Measure(ctx, outermost(found, d.Recursive), d.Recursive)
}

// outermost drops the found that a recursive count reaches through another.
func outermost(found []string, recursive bool) []string {
	if !recursive {
		return found
	}
	all := map[string]bool{}
	for _, file := range found {
		all[path.Clean(file)] = true
	}
	return slices.DeleteFunc(found, func(file string) bool {
		for dir := path.Dir(path.Clean(file)); dir != "/" && dir != "."; dir = path.Dir(dir) {
			if all[dir] {
				return true
			}
		}
		return false
	})
}
