package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// retryDescribe is how long a bundled plugin that would not start is left alone.
const retryDescribe = time.Minute

// bundledNames are the plugins that ship with Pipe, in the order of their
// sections. Any other binary beside Pipe is a stranger's until it is added.
func bundledNames() []string {
	return []string{"watcher", "patch", "workshop", "websearch", "diagram", mcpName}
}

// plugin is a record with today's settings.
type plugin struct {
	record
	settings settings
	enabled  bool
	// broken says why there is no manifest.
	broken error
}

func (p *plugin) usable() bool { return p.enabled && p.broken == nil }

// catalog remembers what the database cannot: which bundled plugins failed to
// describe themselves. Its lock makes callers share one attempt.
type catalog struct {
	mu       sync.Mutex
	failures map[fingerprint]failure
}

type failure struct {
	err error
	at  time.Time
}

// plugins lists what is installed now, Pipe's own first. It starts only those
// bundled plugins whose manifests are not cached. The mcp plugin has nothing
// to offer without a server, so it goes undescribed until there is one.
func (h *Host) plugins(ctx context.Context) ([]*plugin, error) {
	h.catalog.mu.Lock()
	defer h.catalog.mu.Unlock()
	records, err := h.records(ctx)
	if err != nil {
		return nil, err
	}
	var all, unknown []*plugin
	for _, name := range bundledNames() {
		file, err := stat(filepath.Join(h.config.BinDir, "pipe-plugin-"+name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		p := h.configure(record{name: name, bundled: true, file: file})
		all = append(all, p)
		cached := slices.IndexFunc(records, func(r record) bool { return r.bundled && r.name == name && r.file == file })
		switch failed, ok := h.catalog.failures[file]; {
		case err != nil:
			p.broken = err
		case cached >= 0:
			p.record = records[cached]
		case ok && time.Since(failed.at) < retryDescribe:
			p.broken = failed.err
		case p.enabled && (name != mcpName || h.links.Load() > 0):
			unknown = append(unknown, p)
		}
	}
	h.describeBundled(ctx, unknown)
	for _, r := range records {
		if !r.bundled {
			all = append(all, h.configure(r))
		}
	}
	return all, nil
}

func (h *Host) configure(r record) *plugin {
	table, enabled := h.config.Settings(r.name)
	return &plugin{record: r, settings: parseSettings(table), enabled: enabled}
}

func (h *Host) describeBundled(ctx context.Context, unknown []*plugin) {
	// Other callers wait for the result, so this one's leaving does not end the work.
	ctx = context.WithoutCancel(ctx)
	var describing sync.WaitGroup
	for _, p := range unknown {
		describing.Go(func() { p.broken = h.learn(ctx, p) })
	}
	describing.Wait()
	for _, p := range unknown {
		if p.broken == nil {
			continue
		}
		h.config.Log.Error("a plugin does not start", "plugin", p.name, "error", p.broken)
		if h.catalog.failures == nil {
			h.catalog.failures = map[fingerprint]failure{}
		}
		h.catalog.failures[p.file] = failure{err: p.broken, at: time.Now()}
	}
}

func (h *Host) learn(ctx context.Context, p *plugin) error {
	described, err := h.describe(ctx, p.file.path)
	if err != nil {
		return err
	}
	if described.name != p.name {
		return fmt.Errorf("%s calls itself %q; reinstall Pipe", p.file.path, described.name)
	}
	described.bundled = true
	p.record = described
	return h.save(ctx, &p.record)
}

// usable lists the plugins that can be called. A failure is logged and not
// returned, since Pipe's own tools and commands must work without plugins.
func (h *Host) usable(ctx context.Context) []*plugin {
	all, err := h.plugins(ctx)
	if err != nil {
		h.config.Log.Error("plugins are unavailable", "error", err)
	}
	return slices.DeleteFunc(all, func(p *plugin) bool { return !p.usable() })
}

// refresh returns the plugin as it is now. Its callers may have listed it
// long ago, before it was removed, replaced or added again.
func (h *Host) refresh(ctx context.Context, p *plugin) (*plugin, error) {
	if p.bundled {
		if file, err := stat(p.file.path); err == nil && file == p.file {
			return p, nil
		}
	} else {
		var id int64
		var sum, path string
		err := h.config.DB.Row(ctx, `SELECT id, sha256, path FROM plugins WHERE name = ?`, p.name).Scan(&id, &sum, &path)
		if err == nil && id == p.id && sum == p.sha256 && path == p.file.path {
			return p, nil
		}
	}
	all, err := h.plugins(ctx)
	if err != nil {
		return nil, err
	}
	for _, now := range all {
		if now.name == p.name {
			return now, now.broken
		}
	}
	return nil, fmt.Errorf("the %s plugin has been removed", p.name)
}
