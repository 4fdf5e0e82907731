package update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

const buildTimeout = 30 * time.Minute

// Installer replaces the binaries. It runs in a process of its own, since it
// restarts the daemon.
type Installer struct {
	Build
	BinDir, DataDir string
	// ConfigFile may be empty.
	ConfigFile string
	// Out receives a line for each stage.
	Out io.Writer
}

// Apply builds a commit of the origin's branch, or its newest if commit is
// empty, and switches to it. After an error the old version is in place,
// unless the error says otherwise.
func (i Installer) Apply(ctx context.Context, commit string) error {
	work := filepath.Join(i.DataDir, "update")
	unlock, err := claim(work)
	if err != nil {
		return err
	}
	defer unlock()
	offer, err := i.Check(ctx)
	if err != nil {
		return err
	}
	if commit == "" {
		commit = offer.To
	}
	if commit == offer.From {
		fmt.Fprintln(i.Out, "Pipe is up to date.")
		return nil
	}
	if !i.leadsTo(ctx, offer.From, commit) || !i.leadsTo(ctx, commit, offer.To) {
		return fmt.Errorf("%q is not between the installed version and the origin's; check for updates again", commit)
	}
	fmt.Fprintf(i.Out, "Building %.12s.\n", commit)
	built, err := i.build(ctx, work, commit)
	if err == nil {
		err = i.try(ctx, work, built)
	}
	if err != nil {
		return fmt.Errorf("the new version was not installed: %w", err)
	}
	// From here on, stopping half way would be worse than finishing.
	ctx = context.WithoutCancel(ctx)
	if err := i.switchTo(ctx, built); err != nil {
		return err
	}
	if _, err := i.git(ctx, "merge", "--quiet", "--ff-only", commit); err != nil {
		fmt.Fprintf(i.Out, "The clone itself stayed behind: %v\n", err)
	}
	return nil
}

// claim gives one update at a time an empty directory.
func claim(dir string) (release func(), err error) {
	lock, err := os.OpenFile(dir+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("start the update (run it as Pipe's user): %w", err)
	}
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, errors.Join(errors.New("another update is running; wait for it to end"), lock.Close())
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _, _ = os.RemoveAll(dir), lock.Close() }, nil // The next claim clears what is left.
}

// build works on an export of the commit, so that nothing else in the clone gets in.
func (i Installer) build(ctx context.Context, work, commit string) (binaries string, err error) {
	archive := filepath.Join(work, "source.tar")
	if _, err := i.git(ctx, "archive", "--prefix=source/", "--output", archive, commit); err != nil {
		return "", err
	}
	if _, err := run(ctx, runner.Request{Dir: work}, "tar", "-xf", archive); err != nil {
		return "", err
	}
	version, err := i.git(ctx, "describe", "--tags", "--always", commit)
	if err != nil {
		return "", err
	}
	request := runner.Request{Dir: filepath.Join(work, "source"), Timeout: buildTimeout}
	_, err = run(ctx, request, "make", "build", "SOURCE="+i.Source, "COMMIT="+commit, "VERSION="+version)
	return filepath.Join(request.Dir, "bin"), err
}

// try has the new version read the real config, and run a command in a
// scratch installation.
func (i Installer) try(ctx context.Context, work, binaries string) error {
	pipe, scratch := filepath.Join(binaries, "pipe"), filepath.Join(work, "trial.toml")
	if i.ConfigFile != "" {
		if _, err := run(ctx, runner.Request{}, pipe, "--config", i.ConfigFile, "check", "true"); err != nil {
			return fmt.Errorf("it cannot start with this config: %w", err)
		}
	}
	if err := os.WriteFile(scratch, fmt.Appendf(nil, "data_dir = %q\n", filepath.Join(work, "trial")), 0o600); err != nil {
		return err
	}
	answer, err := run(ctx, runner.Request{Stdin: []byte("/run expr 20 + 22\n"), Timeout: time.Minute}, pipe, "--config", scratch)
	if err == nil && answer != "42" {
		err = fmt.Errorf("it answered %q", answer)
	}
	if err != nil {
		return fmt.Errorf("it failed its trial run: %w", err)
	}
	return nil
}
