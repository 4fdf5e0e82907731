// Package executor holds the gate's executors, one for each kind of action.
// Only the gate calls them.
package executor

import (
	"context"
	"io/fs"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Machine is everything needed to judge and act on one target.
type Machine struct {
	// Target is the name that results and journal entries carry; it is empty
	// for the local machine.
	Target string
	Runner runner.Machine
	Fuse   fuse.Machine
	// Facts holds the default directory, which an action's own replaces.
	Facts classify.Facts
	// View, on a remote machine, shows its files to look. An error means that
	// look was not shown all that it asked for.
	View func(ctx context.Context, look func(fs.ReadLinkFS)) error
	// HostHelper is set if commands run through the privileged helper container.
	HostHelper bool
}

// Machines finds the machine that an action's target names.
type Machines func(ctx context.Context, target string) (Machine, error)
