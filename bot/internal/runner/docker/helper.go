package docker

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/docker/docker/api/types/container"
)

// helperLinger lets the many small scripts of one change share a container.
const helperLinger = 3 * time.Second

// Helper runs programs in a privileged container of Pipe's own image, which
// sees the same processes as Pipe and exists only while it is in use. It is
// safe for concurrent use.
type Helper struct {
	Launcher *Launcher
	// Capabilities, if any, are granted in place of full privileges.
	Capabilities []string

	mu      sync.Mutex
	current *helperContainer
}

type helperContainer struct {
	id    string
	ended <-chan struct{}
	stop  func()
	users int
	idle  *time.Timer
}

// Exec is that of remote.Transport.
func (h *Helper) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	c, err := h.acquire(ctx)
	if err != nil {
		return 0, err
	}
	defer h.release(c)
	return Inside{Engine: h.Launcher.engine, Container: c.id}.Exec(ctx, argv, stdin, stdout, stderr)
}

// Close removes the container, if there is one.
func (h *Helper) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.retire()
	return nil
}

func (h *Helper) retire() {
	if h.current != nil {
		h.current.stop()
		h.current = nil
	}
}

func (h *Helper) acquire(ctx context.Context) (c *helperContainer, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.current != nil {
		select {
		case <-h.current.ended:
			h.retire()
		default:
		}
	}
	if h.current == nil {
		if h.current, err = h.launch(ctx); err != nil {
			return nil, err
		}
	}
	h.current.users++
	return h.current, nil
}

func (h *Helper) release(c *helperContainer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.users--; c.idle != nil {
		c.idle.Reset(helperLinger)
		return
	}
	c.idle = time.AfterFunc(helperLinger, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.current == c && c.users == 0 {
			h.retire()
		}
	})
}

func (h *Helper) launch(ctx context.Context) (*helperContainer, error) {
	l := h.Launcher
	self, err := l.engine.Self(ctx)
	if err != nil {
		return nil, err
	}
	api, err := l.engine.connect()
	if err != nil {
		return nil, err
	}
	config, host := h.settings(self)
	id, err := l.create(ctx, api, "task-host", config, host)
	if err != nil {
		return nil, err
	}
	// The container serves later callers too.
	ctx = context.WithoutCancel(ctx)
	running, err := l.start(ctx, api, id, true, io.Discard, io.Discard)
	if err != nil {
		return nil, errors.Join(err, l.remove(ctx, api, id))
	}
	return &helperContainer{id: id, ended: running.drained, stop: func() {
		running.detach()
		_ = l.remove(ctx, api, id) // The engine may be removing it already.
	}}, nil
}

func (h *Helper) settings(self Self) (*container.Config, *container.HostConfig) {
	return &container.Config{
			// If Pipe dies, the input ends, and the container with it.
			Image: self.image, Entrypoint: []string{"cat"}, OpenStdin: true, StdinOnce: true,
			User: "0:0", Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		}, &container.HostConfig{
			PidMode: container.PidMode(self.pidMode), NetworkMode: "none", UsernsMode: "host", ReadonlyRootfs: true, AutoRemove: true,
			Privileged: len(h.Capabilities) == 0, CapAdd: h.Capabilities,
			SecurityOpt: []string{"seccomp=unconfined", "apparmor=unconfined", "label=disable"},
		}
}
