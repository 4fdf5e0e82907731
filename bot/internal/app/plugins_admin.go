package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// Plugins adds, lists and removes plugins, whether or not the daemon runs.
type Plugins struct {
	*pluginhost.Host
	shell *Shell
}

// OpenPlugins takes no lock on the data directory. The caller must Close the result.
func OpenPlugins(ctx context.Context, cfg *config.Config) (*Plugins, error) {
	box, err := sandbox.New(sandbox.Config{Mode: sandbox.Mode(cfg.Security.Sandbox)})
	if err != nil {
		return nil, err
	}
	shell, err := OpenShell(ctx, cfg.DataDir)
	if err != nil {
		return nil, err
	}
	// Whatever goes wrong is in an error or in the listing, so nothing is logged.
	host, err := hostConfig(cfg, shell.DB, box, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, errors.Join(err, shell.Close())
	}
	return &Plugins{Host: pluginhost.New(host), shell: shell}, nil
}

// Add installs a plugin and audits that.
func (p *Plugins) Add(ctx context.Context, candidate pluginhost.Candidate) error {
	if err := p.Host.Add(ctx, candidate); err != nil {
		return err
	}
	return p.shell.Record(fmt.Sprintf("plugin add %s %s sha256 %s", candidate.Name, candidate.Path, candidate.SHA256))
}

// Remove removes a plugin and audits that.
func (p *Plugins) Remove(ctx context.Context, name string) error {
	if err := p.Host.Remove(ctx, name); err != nil {
		return err
	}
	return p.shell.Record("plugin remove " + name)
}

// Close stops what was started and releases the database.
func (p *Plugins) Close() error {
	p.Host.Close()
	return p.shell.Close()
}
