package fuse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pipe-chatops/pipe/fuse/internal/files"
	"github.com/pipe-chatops/pipe/fuse/internal/shell"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/paths"
)

const (
	maxDiffs      = 20
	maxDiffBytes  = 16 << 10
	filterTimeout = 20 * time.Second
	// A script can be read in full, but the diff is all that shows of a file write.
	maxWriteDiffBytes = 1 << 20
)

// drafts holds what each path will contain after the writes so far; nil is unknown.
type drafts map[string]*snapshot

// holding returns the snapshot with other content.
func (s snapshot) holding(content []byte) snapshot {
	s.Kind, s.Link, s.content, s.Size, s.Hash = files.Regular, "", content, int64(len(content)), digest(content)
	return s
}

// draft works out a write's result on a copy, or returns nil and says that it cannot.
func (p *planner) draft(ctx context.Context, drafts drafts, old snapshot, edit *classify.Edit) *snapshot {
	current, seen := drafts[old.Path]
	if !seen && (old.Hash != "" || old.Kind == files.Absent || old.Kind == files.Symlink) {
		current = &old
	}
	if edit == nil {
		if old.Kind == files.Regular {
			p.note("The new content of %s cannot be shown beforehand.", old.Path)
		}
		return nil
	}
	content, err := p.edited(ctx, drafts, current, *edit)
	if err != nil {
		p.note("The new content of %s cannot be shown: %v.", old.Path, err)
		return nil
	}
	next := old.holding(content)
	next.secret = edit.CopyOf != "" && paths.Of(edit.CopyOf).Has(paths.Secret) || slices.ContainsFunc(p.Work.Sources, snapshot.isSecret)
	return &next
}

func (p *planner) edited(ctx context.Context, drafts drafts, current *snapshot, edit classify.Edit) ([]byte, error) {
	if current == nil && (edit.Append || len(edit.Filter) > 0) {
		return nil, errors.New("what it starts from is not known")
	}
	content := []byte(edit.Content)
	switch {
	case len(edit.Filter) > 0:
		script := Script{Text: shell.Join(edit.Filter...), Dir: p.Work.Dir, Input: current.content, Timeout: filterTimeout, Confine: true}
		text, err := succeeded(p.machine.run(ctx, script))
		if err != nil {
			return nil, fmt.Errorf("the edit fails on a copy: %w", err)
		}
		content = []byte(text)
	case edit.CopyOf != "":
		source, seen := drafts[edit.CopyOf]
		if !seen {
			observed := p.machine.observe(ctx, edit.CopyOf, false)
			p.Work.Sources, source = append(p.Work.Sources, observed), &observed
		}
		if source == nil || source.Hash == "" {
			return nil, fmt.Errorf("%s is not a small, readable file", edit.CopyOf)
		}
		content = source.content
	}
	if edit.Append {
		content = slices.Concat(current.content, content)
	}
	return content, nil
}

// showDiff adds to the plan what a person needs to see of one path's change.
func (p *planner) showDiff(old, next snapshot) {
	diff, remark := difference(old, next)
	switch {
	case len(p.Diffs) == maxDiffs:
		p.warn("Only the first %d diffs are shown.", maxDiffs)
	case diff != "":
		if old.isSecret() || next.secret {
			diff = hideValues(diff, p.authored(next))
		}
		limit := maxDiffBytes
		if p.Work.File != nil {
			limit = maxWriteDiffBytes
		}
		if len(diff) > limit {
			shown := diff[:strings.LastIndexByte(diff[:limit], '\n')+1]
			p.warn("The diff of %s is cut short: %d more lines are not shown.", old.Path, strings.Count(diff[len(shown):], "\n"))
			diff = shown
		}
		p.Diffs = append(p.Diffs, diff)
	default:
		p.note("%s: %s.", old.Path, remark)
	}
}

func (s snapshot) isSecret() bool { return paths.Of(s.Path).Has(paths.Secret) }

// authored returns the text that the change's author wrote, and so knows already.
func (p *planner) authored(next snapshot) string {
	switch {
	case next.secret:
		return ""
	case p.Work.File != nil:
		return string(p.Work.File.Content)
	default:
		return p.Work.Script
	}
}

// hideValues keeps only the names in a diff of a secret file, which nobody has
// yet agreed to read, and the added values that occur in authored. An edit can
// carry an old value over into a new line.
func hideValues(diff, authored string) string {
	lines := strings.Split(diff, "\n")
	for i, line := range lines {
		if i < 2 || len(line) < 2 || line[0] == '@' || line[0] == '\\' || line[0] == '+' && strings.Contains(authored, line[1:]) {
			continue
		}
		name, value, _ := strings.Cut(line[1:], "=")
		if strings.Trim(value, "= \t\r") == "" || strings.ContainsFunc(name, isNotInName) {
			lines[i] = line[:1] + "(hidden)"
		} else if line[0] != '+' || !strings.Contains(authored, value) {
			lines[i] = line[:1] + name + "=(hidden)"
		}
	}
	return strings.Join(lines, "\n")
}

func isNotInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-. ", r)
}

// difference returns a unified diff or, where there is none to show, a remark.
func difference(old, next snapshot) (diff, remark string) {
	readable := func(s snapshot) bool {
		return s.Kind == files.Absent || s.Hash != "" && !bytes.Contains(s.content, []byte{0})
	}
	if readable(old) && readable(next) {
		text := func(s snapshot) string { return strings.ToValidUTF8(string(s.content), "\uFFFD") }
		diff = udiff.Unified(label(old), label(next), text(old), text(next))
	}
	switch {
	case diff != "":
		return diff, ""
	case old.matches(next):
		return "", "stays as it is"
	case old.Kind == next.Kind && old.Link == next.Link && (old.Hash == next.Hash || next.AttributesOnly):
		return "", fmt.Sprintf("mode and owner %s become %s", old.Attributes(), next.Attributes())
	case next.Kind == files.Absent:
		return "", described(old) + ", which is removed"
	case old.Kind == files.Absent:
		return "", "is created, as " + described(next)
	default:
		return "", described(old) + " becomes " + described(next)
	}
}

func label(s snapshot) string {
	if s.Kind == files.Absent {
		return "/dev/null"
	}
	return s.Path
}

func described(s snapshot) string {
	switch s.Kind {
	case files.Symlink:
		return "a link to " + s.Link
	case files.Regular:
		return "a file of " + byteCount(s.Size)
	case files.Directory:
		return "a directory"
	default:
		return "something that Pipe cannot read"
	}
}
