package targets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/runner/kube"
	"github.com/pipe-chatops/pipe/bot/internal/runner/remote"
	"github.com/pipe-chatops/pipe/bot/internal/runner/ssh"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
)

// pinMark joins a target's name to a hash of the machine that it led to, as in
// "web-1#3fa94c01b2d7". Stored plans and journal entries hold such pinned
// names, which lead to that machine or to none.
const pinMark = "#"

// Config holds a Fleet's collaborators.
type Config struct {
	DataDir string
	// SSHConfig, if set, replaces the usual ssh config files.
	SSHConfig string
	Docker    *docker.Engine
	// Local returns the machine that Pipe runs on.
	Local func() executor.Machine
	// Server, if set, returns what a local target means, which for a Pipe in a container is the host.
	Server func(context.Context) executor.Machine
}

// Fleet is all the targets. It is safe for concurrent use.
type Fleet struct {
	config Config
	ssh    *ssh.Pool

	mu sync.Mutex
	// probed holds, by name, what each target's shell was found to be.
	probed map[string]probe
}

type probe struct {
	pinned  string
	machine remote.Machine
}

// New reads and contacts nothing. The caller must Close the result.
func New(config Config) *Fleet {
	home, _ := os.UserHomeDir()
	return &Fleet{config: config, probed: map[string]probe{}, ssh: ssh.NewPool(ssh.Options{
		Home: cmp.Or(home, "/root"), ConfigFile: config.SSHConfig, KnownHosts: filepath.Join(config.DataDir, knownHostsFile),
	})}
}

// Close ends all connections.
func (f *Fleet) Close() error { return f.ssh.Close() }

// Reached is a target that has answered.
type Reached struct {
	Target
	// Pinned names the target for as long as it leads to this very machine.
	Pinned string

	// transport is nil for a cluster and for the local machine.
	transport remote.Transport
}

// Reach finds out which machine a name, plain or pinned, leads to now.
func (f *Fleet) Reach(ctx context.Context, name string) (Reached, error) {
	plain, _, pinned := strings.Cut(name, pinMark)
	target, err := f.load(plain)
	if pinned && errors.Is(err, errNoTarget) {
		return Reached{}, fmt.Errorf("the target %s has been removed since; add it again first", plain)
	} else if err != nil {
		return Reached{}, err
	}
	// A second more, so that SSH's own limit, with its better message, comes first.
	limited, cancel := context.WithTimeout(ctx, remote.ConnectLimit+time.Second)
	defer cancel()
	transport, identity, err := f.identify(limited, target)
	if err != nil {
		if limited.Err() != nil && ctx.Err() == nil {
			err = fmt.Errorf("it did not answer within %s", remote.ConnectLimit)
		}
		return Reached{}, unreachable(target, err)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{string(target.Kind), target.User, target.Container, target.Context, target.Namespace, identity}))
	reached := Reached{Target: target, Pinned: fmt.Sprintf("%s%s%x", plain, pinMark, sum[:6]), transport: transport}
	if pinned && name != reached.Pinned {
		return Reached{}, fmt.Errorf("%s is no longer the machine that this was meant for: the target has been replaced, or its address, host key, container or pod is new", plain)
	}
	return reached, nil
}

func (f *Fleet) identify(ctx context.Context, t Target) (transport remote.Transport, identity string, err error) {
	switch {
	case t.Kind == Local:
		return nil, "", nil
	case t.IsCluster():
		identity, err = t.context().Identify(ctx)
		return nil, identity, err
	case t.Kind == Kubernetes:
		transport = kube.Pod{Context: t.context(), Name: t.Pod, Container: t.Container}
	case t.Kind == Docker:
		transport = docker.Inside{Engine: f.config.Docker, Container: t.Container, User: t.User}
	default:
		host, err := f.ssh.Host(t.destination())
		if err != nil {
			return nil, "", err
		}
		transport = redialling{host, t}
	}
	identity, err = transport.Identify(ctx)
	return transport, identity, err
}

// redialling explains a changed key that comes to light only when a command
// finds its connection dead and dials again.
type redialling struct {
	remote.Transport
	target Target
}

func (r redialling) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	code, err := r.Transport.Exec(ctx, argv, stdin, stdout, stderr)
	if _, changed := errors.AsType[*ssh.ChangedKeyError](err); changed {
		err = unreachable(r.target, err)
	}
	return code, err
}

func unreachable(t Target, err error) error {
	if changed, ok := errors.AsType[*ssh.ChangedKeyError](err); ok {
		return fmt.Errorf("%s is refused: %w\nCompare that with what ssh-keygen -l prints on the server's console. If they agree, an admin accepts it with\n/target trust %s",
			t.Name, err, changed.Offered)
	}
	return fmt.Errorf("%s cannot be reached: %w", t.Name, err)
}

// Machine implements executor.Machines for every name but Pipe's own.
func (f *Fleet) Machine(ctx context.Context, name string) (executor.Machine, error) {
	reached, err := f.Reach(ctx, name)
	if err != nil {
		return executor.Machine{}, err
	}
	machine := f.config.Local()
	if reached.Kind == Local && f.config.Server != nil {
		machine = f.config.Server(ctx)
	}
	machine.Target = reached.Name
	switch {
	case reached.Kind == Local:
		return machine, nil
	case reached.IsCluster():
		machine.Runner = kube.Cluster{Context: reached.context(), Local: machine.Runner}
	default:
		far, err := f.open(ctx, reached)
		if err != nil {
			return executor.Machine{}, unreachable(reached.Target, err)
		}
		machine = executor.Machine{Target: reached.Name, Runner: far, View: far.View, Facts: classify.Facts{
			Remote: true, Dir: far.Home, Home: far.Home, POSIX: !far.Bash, Protected: machine.Facts.Protected, Rules: machine.Facts.Rules,
			// A target may be Pipe's own server under another name.
			Pipe: classify.Self{Private: machine.Facts.Pipe.Private},
		}}
	}
	machine.Fuse = fuse.Remote(reached.Pinned, runner.Shell{Machine: machine.Runner, Facts: machine.Facts})
	return machine, nil
}

// open probes each machine's shell once.
func (f *Fleet) open(ctx context.Context, reached Reached) (*remote.Machine, error) {
	f.mu.Lock()
	known := f.probed[reached.Name]
	f.mu.Unlock()
	if known.pinned == reached.Pinned {
		known.machine.Transport = reached.transport
		return &known.machine, nil
	}
	machine, err := remote.Open(ctx, reached.transport)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.probed[reached.Name] = probe{reached.Pinned, *machine}
	return machine, nil
}

// forget has a target's shell probed again.
func (f *Fleet) forget(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.probed, name)
}
