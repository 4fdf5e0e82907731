// Package executor holds the gate's executors, one for each kind of action.
// Only the gate calls them.
package executor

import (
	"context"
	"io/fs"
	"path/filepath"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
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
	// Container, beside HostHelper, is Pipe's own. It sees this machine's files
	// at Facts.Root, and reads them without the helper.
	Container *Machine
}

// reader returns where a plain read runs, and whether that is the helper. Only
// a person or a model can ask for that: a plugin names the host for all its work.
func (m Machine) reader(request gate.Request) (runner.Machine, bool) {
	if m.Container != nil && (request.Action.Target != action.HostTarget || request.Plugin.Name != "") {
		return m.Container.Runner, false
	}
	return m.Runner, m.HostHelper
}

func (m Machine) readFile(ctx context.Context, path string, limit int64) ([]byte, error) {
	if m.Container != nil {
		return m.Container.Fuse.ReadFile(ctx, filepath.Join(m.Facts.Root, path), limit)
	}
	return m.Fuse.ReadFile(ctx, path, limit)
}

// Machines finds the machine that an action's target names.
type Machines func(ctx context.Context, target string) (Machine, error)
