package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

var errClosed = errors.New("Pipe is shutting down")

// acquire returns a running process of the plugin, which must be released.
// Callers that arrive during a start share it.
func (h *Host) acquire(ctx context.Context, p *plugin) (*process, error) {
	file, err := stat(p.file.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the binary of the %s plugin, %s, is gone; put it back or run `pipe plugin remove %s`", p.name, p.file.path, p.name)
	}
	if err != nil {
		return nil, fmt.Errorf("the %s plugin cannot start: %w", p.name, err)
	}
	spec := launchSpec{name: p.name, file: file, sha256: p.sha256, account: p.account(), home: h.home(p.name), diskMB: p.settings.diskMB}

	h.mu.Lock()
	running := h.current[p.name]
	if running != nil && (running.spec != spec || running.ended()) {
		h.retire(running)
		running = nil
	}
	if running == nil {
		if running, err = h.start(spec); err != nil {
			h.mu.Unlock()
			return nil, err
		}
		h.current[p.name] = running
	}
	running.users++
	h.mu.Unlock()

	if err := running.await(ctx); err != nil {
		h.release(running, ctx.Err() != nil)
		return nil, err
	}
	return running, nil
}

// start launches a process in the background. The caller holds h.mu.
func (h *Host) start(spec launchSpec) (*process, error) {
	if h.closed {
		return nil, errClosed
	}
	p := newProcess(spec, h.config.Log)
	h.live[p] = true
	h.processes.Go(func() {
		p.run(h.config.Sandbox)
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.live, p)
		h.retire(p)
	})
	return p, nil
}

// release ends a use of the process. One that is no longer healthy takes no
// new calls, but may finish those that it has.
func (h *Host) release(p *process, healthy bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p.users--
	switch {
	case !healthy || h.current[p.spec.name] != p:
		h.retire(p)
	case p.users > 0:
	case p.idle != nil:
		p.idle.Reset(h.config.Idle)
	default:
		p.idle = time.AfterFunc(h.config.Idle, func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			if p.users == 0 {
				h.retire(p)
			}
		})
	}
}

// retire stops the process as soon as nobody uses it. The caller holds h.mu.
func (h *Host) retire(p *process) {
	if h.current[p.spec.name] == p {
		delete(h.current, p.spec.name)
	}
	if p.idle != nil {
		p.idle.Stop()
	}
	if p.users == 0 {
		p.stop()
	}
}

func (h *Host) isRunning(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.current[name] != nil
}
