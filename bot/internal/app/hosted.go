package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/runner/host"
	"github.com/pipe-chatops/pipe/fuse"
)

// podFiles is where a node keeps its pods' volumes, Pipe's config among them.
const podFiles = "/var/lib/kubelet/pods"

var errNoHost = errors.New("Pipe runs in a container that has no way to its host. To look after the host, deploy it as docs/containers.md describes.")

// wireHost lets a Pipe in a container look after the machine beneath it.
func (a *App) wireHost() {
	settings := a.config.Host
	if !settings.Mounted() {
		return
	}
	helper := &docker.Helper{Launcher: a.launcher, Capabilities: settings.HelperCapabilities}
	// First in the list is last to close: a change that is cut off still has to be put back.
	a.closers = slices.Insert(a.closers, 0, helper.Close)
	start, facts := helper.Exec, a.local.Facts
	if settings.InPod {
		// There is no engine to ask, so the pod itself is privileged.
		start, facts.Pipe.Private = runner.Relay, append(slices.Clone(facts.Pipe.Private), podFiles)
	}
	far := host.New(settings.Root, start)
	facts.Root, facts.Dir, facts.Home, facts.POSIX = settings.Root, far.Home, far.Home, !far.Bash
	a.host = executor.Machine{Runner: far, Facts: facts, HostHelper: true, Container: &a.local}
	a.host.Fuse = fuse.Remote(action.HostTarget, runner.Shell{Machine: runner.Split{Reads: a.local.Runner, Changes: far}, Facts: facts})
	a.host.Fuse.Sites = a.local.Fuse.Sites
}

// lookedAfter returns the server: the machine that Pipe runs on, or its container's host.
func (a *App) lookedAfter(ctx context.Context) executor.Machine {
	if !a.config.Host.Mounted() {
		return a.local
	}
	machine := a.host
	// A stuck engine must not hold up reads. The helper needs this answer too,
	// and a change is judged again before it runs.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if self, err := a.docker.Self(ctx); err == nil {
		own := &machine.Facts.Pipe
		own.Names = slices.Concat(own.Names, self.Names())
		own.Private = slices.Concat(own.Private, self.OnHost(own.Private))
	}
	return machine
}

// machine implements executor.Machines for actions, where no target means the server.
func (a *App) machine(ctx context.Context, target string) (executor.Machine, error) {
	switch settings := a.config.Host; {
	case target == action.HostTarget && settings.Contained && !settings.Mounted():
		return executor.Machine{}, errNoHost
	case target == "" || target == action.HostTarget:
		return a.lookedAfter(ctx), nil
	}
	return a.fleet.Machine(ctx, target)
}

// entryMachine implements executor.Machines for journal entries, where no
// target means the place that holds Pipe's own files.
func (a *App) entryMachine(ctx context.Context, target string) (executor.Machine, error) {
	if target == "" {
		return a.local, nil
	}
	return a.machine(ctx, target)
}

func (a *App) describeHost() string {
	settings := a.config.Host
	name := fmt.Sprintf("Host %s, %s.", a.hostname(), systemName(settings.Root))
	switch {
	case settings.Mounted():
		return name + " You run in a container, but every command and path means the host: never prefix " + settings.Root +
			". Commands start in " + host.Home + ". Reads see its mounts as read-only; if that or a missing privilege spoils one " +
			"(nginx -t, iptables -L, dmesg, mount), repeat it with host: true. Changes always run on the host as root."
	case settings.Contained:
		return name + " Commands and files are those of your own container, not of any server. Use kubectl or a target to reach one."
	case os.Geteuid() != 0:
		return name + " Commands run as an ordinary user, so use sudo -n where root is needed, by default in " + a.local.Facts.Dir + "."
	}
	return name + " Commands run as root, by default in " + a.local.Facts.Dir + "."
}

// hostname names the place where commands run.
func (a *App) hostname() string {
	name, _ := os.Hostname()
	switch settings := a.config.Host; {
	case settings.Mounted():
		name = cmp.Or(strings.TrimSpace(readBeneath(settings.Root, "etc/hostname")), name)
	case settings.Contained:
		name = "Pipe's own container " + name
	}
	return cmp.Or(name, "this server")
}

func systemName(root string) string {
	for line := range strings.Lines(cmp.Or(readBeneath(root, "etc/os-release"), readBeneath(root, "usr/lib/os-release"))) {
		if name, found := strings.CutPrefix(line, "PRETTY_NAME="); found {
			return strings.Trim(name, "\"'\n")
		}
	}
	return "an unknown system"
}

// readBeneath returns "" for a file that is missing, or that a link puts outside root.
func readBeneath(root, name string) string {
	dir, err := os.OpenRoot(root)
	if err != nil {
		return ""
	}
	defer dir.Close()
	content, _ := dir.ReadFile(name)
	return string(content)
}
