// Package pluginhost starts, confines, calls and restarts plugins, and offers
// what they provide as ordinary tools and slash commands.
//
// Nothing that a plugin sends is trusted. Its requests are checked against its
// grants and then passed to the caller's action.Session, and its time, its
// messages and its log are bounded.
package pluginhost

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

const defaultIdle = 15 * time.Second

// Config holds the host's settings and collaborators.
type Config struct {
	// BinDir holds the plugins that ship with Pipe.
	BinDir string
	// StateRoot holds a directory for each plugin. It is outside the data directory.
	StateRoot string
	DB        *store.DB
	// Settings returns a plugin's table as a JSON object.
	Settings func(plugin string) (table json.RawMessage, enabled bool)
	Sandbox  *sandbox.Sandbox
	// Taken may be nil. It is called once, and not before it is needed.
	Taken func() Names
	Log   *slog.Logger

	// The rest is needed only to call plugins, not to add or list them.

	Observe  bool
	Location *time.Location
	// Idle is how long an unused process lives; zero means 15 seconds.
	Idle     time.Duration
	Redact   func(text string) string
	Audit    func(audit.Entry)
	Notifier Notifier
	// Ask makes one model request with no tools, on the actor's account.
	Ask func(ctx context.Context, actor action.Actor, instructions, text string) (string, error)
}

// Host is safe for concurrent use. It starts nothing until it is used.
type Host struct {
	config  Config
	catalog catalog
	// links counts the links to MCP servers that have been asked for.
	links atomic.Uint64

	mu     sync.Mutex
	closed bool
	// current holds the process that takes each plugin's new calls, and live
	// also those that only finish old ones.
	current map[string]*process
	live    map[*process]bool
	// rounds holds how each job's last round ended.
	rounds map[jobKey]error
	// processes counts the goroutines that own a process.
	processes sync.WaitGroup
}

// New returns a host. Close it to stop its plugins.
func New(config Config) *Host {
	if config.Idle == 0 {
		config.Idle = defaultIdle
	}
	if config.Location == nil {
		config.Location = time.Local
	}
	if config.Taken == nil {
		config.Taken = func() Names { return Names{} }
	}
	config.Taken = sync.OnceValue(config.Taken)
	return &Host{config: config, current: map[string]*process{}, live: map[*process]bool{}, rounds: map[jobKey]error{}}
}

// Close stops every plugin and waits for it. Calls under way fail.
func (h *Host) Close() {
	h.mu.Lock()
	h.closed = true
	for p := range h.live {
		p.stop()
	}
	h.mu.Unlock()
	h.processes.Wait()
}
