package git

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/quota"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

const (
	// partialPrefix names a clone under way.
	partialPrefix = ".pipe-clone-"
)

// Cloner holds the limits of one clone or update.
type Cloner struct {
	Timeout time.Duration
	MaxMB   int
}

// Clone creates dir, whole or not at all, and returns the commit's id.
func (c Cloner) Clone(ctx context.Context, source Source, dir string) (commit string, err error) {
	if _, err := os.Lstat(dir); err == nil {
		return "", fmt.Errorf("%s already exists. Choose another name, or pull to update it.", dir)
	}
	parent := filepath.Dir(dir)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	c.sweep(parent)
	partial, err := os.MkdirTemp(parent, partialPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	args := []string{"clone", "--quiet", "--depth=1", "--single-branch", "--no-tags", "--no-recurse-submodules", "--template="}
	if source.ref != "" {
		args = append(args, "--branch="+source.ref)
	}
	if err := c.download(ctx, partial, 0, append(args, "--", source.url, "tree")...); err != nil {
		return "", err
	}
	tree := filepath.Join(partial, "tree")
	if commit, err = c.git(ctx, tree, "rev-parse", "--short", "HEAD"); err != nil {
		return "", errors.New("The repository has no commit on its default branch. Name a branch, or push to it first.")
	}
	return commit, os.Rename(tree, dir)
}

// Browse clones into scratch, hands the files to read, and removes them.
func (c Cloner) Browse(ctx context.Context, source Source, scratch string, read func(commit string, tree fs.FS) error) error {
	dir := filepath.Join(scratch, partialPrefix+rand.Text())
	commit, err := c.Clone(ctx, source, dir)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return read(commit, root.FS())
}

// sweep removes what clones left behind when Pipe was killed.
func (c Cloner) sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), partialPrefix) && time.Since(info.ModTime()) > 2*c.Timeout {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // The next clone tries again.
		}
	}
}

// download runs git, and stops it once dir has grown by more than the limit from its former size.
func (c Cloner) download(ctx context.Context, dir string, former int64, args ...string) error {
	tooBig := fmt.Errorf("The repository is larger than %d MB, so it was not kept. Raise workshop.clone_max_mb to allow it.", c.MaxMB)
	// A project may hold directories that are closed to Pipe, and git adds nothing to those.
	exceeds := func() bool { return quota.Size(dir)-former > int64(c.MaxMB)<<20 }
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	watcher.Go(func() {
		if quota.Await(ctx, exceeds) {
			cancel(tooBig)
		}
	})
	if _, err := c.git(ctx, dir, args...); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if exceeds() {
		return tooBig
	}
	return nil
}

// git runs without the server's git configuration, where filters such as LFS are set up.
func (c Cloner) git(ctx context.Context, dir string, args ...string) (string, error) {
	env := []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=https:ssh", "GIT_LFS_SKIP_SMUDGE=1",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir), "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o ConnectTimeout=20 -o StrictHostKeyChecking=accept-new",
	}
	if authorities := cmp.Or(os.Getenv("GIT_SSL_CAINFO"), os.Getenv("SSL_CERT_FILE")); authorities != "" {
		env = append(env, "GIT_SSL_CAINFO="+authorities)
	}
	argv := append([]string{"git", "-c", "core.hooksPath=" + os.DevNull, "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)
	ran, err := runner.Exec(ctx, argv, runner.Request{Dir: dir, Env: env, Timeout: c.Timeout, SplitStderr: true})
	complaint := strings.TrimSpace(ran.Stderr.String())
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed here. Install it and try again.")
	case err != nil:
		return "", err
	case ran.TimedOut:
		return "", fmt.Errorf("git was stopped at its time limit of %s. Raise workshop.clone_timeout to allow more.", c.Timeout)
	case strings.Contains(complaint, "terminal prompts disabled"):
		return "", errors.New("The repository is private or does not exist. Check the address; for a private one use git@HOST:PATH and a deploy key.")
	case ran.ExitCode != 0:
		return "", fmt.Errorf("git %s failed: %s", args[0], complaint)
	}
	return strings.TrimSpace(ran.Output.String()), nil
}
