package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/netguard"
)

// The limits on what a clone collects.
const (
	maxCollectedFile  = 256 << 10
	maxCollectedBytes = 2 << 20
	maxListedFiles    = 3000
)

// Clone copies a repository. Whatever comes of that is text from outside.
type Clone struct {
	Server
	Cloner git.Cloner
	// Scratch holds copies that are only read.
	Scratch     string
	HoldsSecret func(text string) bool
}

func (c Clone) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	clone := request.Action.Clone
	machine, err := c.ownMachine(ctx, request.Action)
	if err != nil {
		return gate.Assessment{}, err
	}
	source, err := git.ParseSource(clone.URL, clone.Ref)
	if err != nil {
		return gate.Assessment{}, err
	}
	guards := request.Action.Safeguards
	if (clone.Dir == "") == (len(clone.Collect) == 0) || len(guards.Backups)+len(guards.Before)+len(guards.After)+len(guards.Inverse) > 0 {
		return gate.Assessment{}, errors.New("a clone needs either a directory or names to collect, and takes no safeguards")
	}
	origin := strings.TrimSuffix(clone.URL+" at "+clone.Ref, " at ")
	assessment := gate.Assessment{Result: routine(), Summary: "clone(" + origin + ")", Taints: true, SparesServers: true, ReadsOnly: true}
	if clone.Dir != "" {
		assessment = gate.Assessment{Result: classify.Directory(clone.Dir, machine.Facts), Summary: "clone(" + origin + ", " + clone.Dir + ")", Taints: true}
	}
	if clone.Update {
		assessment.Summary = "pull(" + origin + ", " + clone.Dir + ")"
	}
	if isInternal(source.Host()) {
		assessment.Result = classify.Merge(assessment.Result, asks(classify.ReasonEgress, source.Host()+" is not a public address."))
	}
	if c.HoldsSecret(clone.URL) || c.HoldsSecret(clone.Ref) {
		assessment.Summary = "clone(an address that holds a secret)"
		assessment.Result = classify.Result{
			Verdict: classify.Forbidden, Reason: classify.ReasonSecret,
			Sentence: "The address holds what looks like a secret, and secrets stay on this server.",
		}
	}
	assessment.Effects.Hosts = []string{source.Host()}
	return assessment, nil
}

// isInternal goes by the name alone, since a look-up would already tell it to a stranger.
func isInternal(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !netguard.Public(address)
	}
	last := strings.ToLower(path.Ext(strings.TrimSuffix(host, ".")))
	return len(last) < 2 || last[1] <= '9' || slices.Contains([]string{".localhost", ".local", ".internal", ".lan"}, last)
}

func (c Clone) Prepare(_ context.Context, request gate.Request, _ gate.Assessment) (gate.Prepared, error) {
	undo := "It only adds a directory, which you can delete."
	if clone := request.Action.Clone; clone.Update {
		undo = "This cannot be undone. Local edits are kept, and nothing changes if one is in the way."
	} else if clone.Dir == "" {
		undo = "Nothing is kept."
	}
	note := fmt.Sprintf("One commit, without hooks, submodules or LFS. Limits: %d MB, %s.", c.Cloner.MaxMB, c.Cloner.Timeout)
	return gate.Prepared{Preview: action.Preview{Notes: []string{note}, Undo: undo}}, nil
}

func (c Clone) Run(ctx context.Context, job gate.Job) (result action.Result, err error) {
	clone := job.Action.Clone
	source, badSource := git.ParseSource(clone.URL, clone.Ref)
	machine, err := c.ownMachine(ctx, job.Action)
	if err := cmp.Or(badSource, err); err != nil {
		return result, err
	}
	var dir string
	if clone.Dir != "" {
		if dir, err = stillLeadsTo(clone.Dir, machine, job); err != nil {
			return result, err
		}
	}
	var before, commit string
	switch {
	case dir == "":
		result.Data, err = c.collect(ctx, source, clone.Collect)
	case clone.Update:
		before, commit, err = c.Cloner.Update(ctx, source, filepath.Join(machine.Facts.Root, dir))
		if result.Output = "Updated from " + before + " to " + commit + "."; before == commit {
			result.Output = "Already up to date, at " + commit + "."
		}
	default:
		commit, err = c.Cloner.Clone(ctx, source, filepath.Join(machine.Facts.Root, dir))
		result.Output = "Cloned commit " + commit + "."
	}
	// A failure, unlike an error, taints: git quotes the server.
	if err != nil {
		return action.Result{Failure: err.Error()}, nil
	}
	return result, nil
}

func (c Clone) collect(ctx context.Context, source git.Source, patterns []string) (json.RawMessage, error) {
	checkout := action.Checkout{Files: map[string]string{}}
	room := int64(maxCollectedBytes)
	err := c.Cloner.Browse(ctx, source, c.Scratch, func(commit string, tree fs.FS) error {
		checkout.Commit = commit
		return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case name == ".git":
				return fs.SkipDir
			case err != nil || entry.IsDir():
				return err
			case !slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, entry.Name()); return ok }):
				checkout.Others = append(checkout.Others, name)
			default:
				if text, ok := readText(tree, name, entry, min(room, maxCollectedFile)); ok && len(checkout.Files) < maxListedFiles {
					checkout.Files[name], room = text, room-int64(len(text))
				} else {
					checkout.Skipped = append(checkout.Skipped, name)
				}
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	checkout.Others = checkout.Others[:min(len(checkout.Others), maxListedFiles)]
	checkout.Skipped = checkout.Skipped[:min(len(checkout.Skipped), maxListedFiles)]
	return json.Marshal(checkout)
}

func readText(tree fs.FS, name string, entry fs.DirEntry, limit int64) (string, bool) {
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return "", false
	}
	content, err := fs.ReadFile(tree, name)
	return string(content), err == nil && utf8.Valid(content) && !slices.Contains(content, 0)
}

// workshopDir returns where the workshop really is.
func workshopDir(facts classify.Facts) string {
	return cmp.Or(gate.Touched(classify.Directory(facts.Workshop, facts).Effects)...)
}

// inClone reports whether a path lies in, or holds, a project of the workshop that came from a repository.
func inClone(facts classify.Facts, files []string) bool {
	if facts.Workshop == "" || facts.Remote || len(files) == 0 {
		return false
	}
	workshop := workshopDir(facts)
	projects, _ := os.ReadDir(filepath.Join(facts.Root, workshop))
	return slices.ContainsFunc(projects, func(project fs.DirEntry) bool {
		dir := path.Join(workshop, project.Name())
		if !slices.ContainsFunc(files, func(file string) bool { return file == workshop || strings.HasPrefix(file+"/", dir+"/") }) {
			return false
		}
		_, err := os.Lstat(filepath.Join(facts.Root, dir, ".git"))
		return err == nil
	})
}
