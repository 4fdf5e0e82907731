// Package update brings an installation that was built from a git clone up to
// date. It takes no address, branch or command from anyone: the only source
// is the clone's own origin, and the only move is a fast-forward.
package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
)

const (
	gitTimeout   = 2 * time.Minute
	shownCommits = "15"
)

// Build says where the running binaries came from.
type Build struct {
	// Source is the clone, and empty for a package, an image or `go install`.
	Source string
	// Commit defaults to the clone's HEAD.
	Commit string
}

// Offer is what the origin has.
type Offer struct {
	// From and To are commits, and equal if there is nothing new.
	From string `json:"from"`
	To   string `json:"to"`
	// Log lists the newest commits between them.
	Log string `json:"log,omitempty"`
}

var errNoSource = errors.New("This Pipe was not installed from a clone with `make install`, so it does not update itself. " +
	"Update it the way it came: with the package manager, a new image, or `git pull` and `go install ./...`.")

// Check fetches the origin's branch, which changes no file that Pipe runs.
func (b Build) Check(ctx context.Context) (offer Offer, err error) {
	if b.Source == "" {
		return offer, errNoSource
	}
	if _, err := os.Stat(filepath.Join(b.Source, ".git")); err != nil {
		return offer, fmt.Errorf("Pipe's clone is no longer at %s. Put it back, or set update.source.", b.Source)
	}
	branch, err := b.git(ctx, "symbolic-ref", "HEAD")
	if err != nil {
		return offer, fmt.Errorf("The clone at %s must be on a branch: %w", b.Source, err)
	}
	tracking := "refs/remotes/origin/" + strings.TrimPrefix(branch, "refs/heads/")
	if _, err := b.git(ctx, "fetch", "--quiet", "--no-recurse-submodules", "origin", "+"+branch+":"+tracking); err != nil {
		return offer, fmt.Errorf("The clone's origin cannot be fetched: %w", err)
	}
	if offer.To, err = b.git(ctx, "rev-parse", "--verify", tracking); err != nil {
		return offer, err
	}
	if offer.From = b.Commit; offer.From == "" {
		if offer.From, err = b.git(ctx, "rev-parse", "--verify", "HEAD"); err != nil {
			return offer, err
		}
	}
	if !b.leadsTo(ctx, offer.From, offer.To) || !b.leadsTo(ctx, "HEAD", offer.To) {
		return offer, fmt.Errorf("The origin does not continue from what is installed, so updating would not be a fast-forward. Look at %s by hand.", b.Source)
	}
	offer.Log, err = b.git(ctx, "log", "-n", shownCommits, "--format=%h %s", offer.From+".."+offer.To)
	return offer, err
}

func (b Build) leadsTo(ctx context.Context, ancestor, commit string) bool {
	_, err := b.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)
	return err == nil
}

func (b Build) git(ctx context.Context, args ...string) (string, error) {
	return run(ctx, runner.Request{Dir: b.Source, Timeout: gitTimeout}, append([]string{"git", "-c", "core.hooksPath=/dev/null"}, args...)...)
}

// run returns a program's trimmed output, or an error unless it succeeded.
func run(ctx context.Context, request runner.Request, argv ...string) (string, error) {
	request.SplitStderr = true
	result, err := runner.Exec(ctx, argv, request)
	if err == nil && (result.ExitCode != 0 || result.TimedOut) {
		err = fmt.Errorf("%s ended with exit code %d: %s", filepath.Base(argv[0]), result.ExitCode, strings.TrimSpace(result.Stderr.String()))
	}
	return strings.TrimSpace(result.Output.String()), err
}
