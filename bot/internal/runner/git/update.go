package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/quota"
)

// Update moves a clone to the newest commit of its branch, and returns the
// ids of both commits. It keeps uncommitted edits, and changes no file if one
// of them is in the way.
func (c Cloner) Update(ctx context.Context, source Source, dir string) (from, to string, err error) {
	if err := c.vet(ctx, dir); err != nil {
		return "", "", err
	}
	branch, err := c.git(ctx, dir, "symbolic-ref", "--short", "HEAD")
	if err != nil || !plain(branch, "._-/+") {
		return "", "", errors.New("The clone is at a tag, not on a branch, so there is nothing to follow. Clone the version you want under another name.")
	}
	tracking := "refs/remotes/origin/" + branch
	if from, err = c.git(ctx, dir, "rev-parse", "--short", "HEAD"); err != nil {
		return "", "", err
	}
	if known, _ := c.git(ctx, dir, "rev-parse", "--short", tracking); known != from {
		return "", "", errors.New("The clone has commits of its own, which an update would drop. Merge them by hand.")
	}
	if err := c.download(ctx, dir, quota.Size(dir), "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", source.url, "refs/heads/"+branch); err != nil {
		return "", "", err
	}
	// Git trusts timestamps that a container may have changed.
	_, _ = c.git(ctx, dir, "update-index", "-q", "--ignore-submodules", "--refresh")
	if _, err := c.git(ctx, dir, "reset", "--quiet", "--keep", "FETCH_HEAD"); err != nil {
		return "", "", fmt.Errorf("Nothing was updated, because local edits are in the way. %w", err)
	}
	if _, err := c.git(ctx, dir, "update-ref", tracking, "HEAD"); err != nil {
		return "", "", err
	}
	to, err = c.git(ctx, dir, "rev-parse", "--short", "HEAD")
	return from, to, err
}

// vet refuses a .git that is not as a clone leaves it. The project's own code
// can write there, and git obeys what it finds.
func (c Cloner) vet(ctx context.Context, dir string) error {
	meta := filepath.Join(dir, ".git")
	if info, err := os.Lstat(meta); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a clone, so there is nothing to pull.", dir)
	}
	tampered := func(what string) error {
		return fmt.Errorf("Pipe does not run git in %s, because its .git has gained %.80q. Remove that, or clone again.", dir, what)
	}
	err := filepath.WalkDir(meta, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && (!entry.IsDir() && !entry.Type().IsRegular() || slices.Contains([]string{"commondir", "alternates"}, entry.Name())) {
			return tampered(strings.TrimPrefix(file, meta+"/"))
		}
		return err
	})
	if err != nil {
		return err
	}
	keys, err := c.git(ctx, "/", "config", "--no-includes", "--name-only", "--list", "--file", filepath.Join(meta, "config"))
	for key := range strings.FieldsSeq(keys) {
		if !harmless(key) {
			return tampered(key)
		}
	}
	return err
}

func harmless(key string) bool {
	return slices.ContainsFunc(strings.Fields(`core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.symlinks
		core.ignorecase core.precomposeunicode core.hookspath remote.origin.url remote.origin.fetch remote.origin.tagopt branch.*.remote branch.*.merge user.*`),
		func(pattern string) bool {
			matches, _ := path.Match(pattern, strings.ReplaceAll(key, "/", "-"))
			return matches
		})
}
