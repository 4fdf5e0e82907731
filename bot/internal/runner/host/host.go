// Package host runs programs on the machine beneath Pipe's own container, as
// a root shell there would. That machine is the one whose first process Pipe
// sees, so the container's PID setting chooses it.
package host

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/runner/remote"
)

// Home is the home directory of the account that commands run as.
const Home = "/root"

// leave moves to the host's own control group. Whatever stays in the
// container's is killed with it, be it a package upgrade or a daemon.
const leave = `if cd /sys/fs/cgroup; then
	if [ -e cgroup.controllers ]; then echo $$ >cgroup.procs || echo $$ >init.scope/cgroup.procs
	else for procs in */cgroup.procs; do echo $$ >"$procs"; done
	fi
fi 2>/dev/null
cd / && exec "$@"`

// Start runs a program in a privileged container that shares the host's
// processes, under the contract of remote.Transport's Exec.
type Start func(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error)

// New returns the host whose files are mounted at root. It starts nothing.
func New(root string, start Start) *remote.Machine {
	bash := slices.ContainsFunc([]string{"/usr/bin/bash", "/bin/bash"}, func(path string) bool {
		_, err := os.Lstat(root + path)
		return err == nil
	})
	return &remote.Machine{Transport: namespaces{root: root, firstRoot: "/proc/1/root", start: start}, Home: Home, Bash: bash}
}

// namespaces implements remote.Transport.
type namespaces struct {
	root, firstRoot string
	start           Start
}

// Identify fails unless the files that a command is judged by are the ones that it would change.
func (n namespaces) Identify(context.Context) (string, error) {
	mounted, err := os.Stat(n.root)
	if err != nil {
		return "", fmt.Errorf("the host's files are not mounted: %w", err)
	}
	entered, err := os.Stat(n.firstRoot)
	if err != nil {
		return "", fmt.Errorf("the host cannot be examined; give Pipe's container the capability SYS_PTRACE: %w", err)
	}
	if !os.SameFile(mounted, entered) {
		return "", fmt.Errorf("%s and process 1 belong to different machines; mount the host's / there and share its processes (pid: host)", n.root)
	}
	return n.root, nil
}

func (n namespaces) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	if _, err := n.Identify(ctx); err != nil {
		return 0, err
	}
	wrapper := []string{
		"env", "-i", "HOME=" + Home, "USER=root", "LOGNAME=root", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
		"nsenter", "--target=1", "--mount", "--uts", "--ipc", "--net", "--cgroup", "--", "/bin/sh", "-c", leave, "sh",
	}
	return n.start(ctx, append(wrapper, argv...), stdin, stdout, stderr)
}
