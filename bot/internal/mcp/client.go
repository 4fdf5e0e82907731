// Package mcp lets Pipe use the tools of other people's MCP servers.
//
// It holds all that needs trust: which servers exist, their addresses and
// secrets, their containers, and which of their tools were approved. The mcp
// plugin only speaks the protocol, over a link that leads to one server.
package mcp

import (
	"context"
	"io/fs"
	"log/slog"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/secrets"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/redact"
)

// Config holds the client's settings and collaborators.
type Config struct {
	config.MCP
	DataDir string
	Observe bool
	// Catalogue holds the add-ons.
	Catalogue fs.FS
	// Secrets must hide its values with Redactor.
	Secrets  secrets.Store
	Redactor *redact.Redactor
	DB       *store.DB
	Launcher *docker.Launcher
	// Plugins is not called before the daemon runs.
	Plugins func() *pluginhost.Host
	Log     *slog.Logger
}

// Client is the registry of servers, their tools, and the gate's executor for
// them. It is safe for concurrent use, and starts nothing until a server is used.
type Client struct {
	config Config
	life   context.Context
	end    context.CancelCauseFunc
	manage action.Tool

	mu    sync.Mutex
	seats map[string]*seat

	pinning sync.Mutex
	pins    map[string]*pins
}

// New returns a client. Close it before the plugin host.
func New(config Config) *Client {
	c := &Client{config: config, seats: map[string]*seat{}, pins: map[string]*pins{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.manage = c.manageTool()
	return c
}

// HideSecrets tells the redactor of the secrets, which another process may have set.
func (c *Client) HideSecrets() {
	servers, _ := c.servers() // /mcp list shows what is broken.
	var wanted []string
	for _, s := range servers {
		wanted = append(wanted, s.Secrets()...)
	}
	_, _ = c.config.Secrets.Values(wanted...) // So it does here.
}
