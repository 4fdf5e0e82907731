package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"

	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/sandbox"
)

// Plugins adds, lists and removes plugins, whether or not the daemon runs.
type Plugins struct {
	*pluginhost.Host
	db    *store.DB
	audit *audit.Log
}

// OpenPlugins takes no lock on the data directory. The caller must Close the result.
func OpenPlugins(ctx context.Context, cfg *config.Config) (*Plugins, error) {
	box, err := sandbox.New(sandbox.Config{Mode: sandbox.Mode(cfg.Security.Sandbox)})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cfg.DataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory (run as Pipe's user): %w", err)
	}
	p := &Plugins{}
	if p.audit, err = audit.Open(filepath.Join(cfg.DataDir, audit.FileName)); err != nil {
		return nil, fmt.Errorf("%w; run this as Pipe's user", err)
	}
	if p.db, err = store.Open(ctx, cfg.DataDir); err != nil {
		return nil, err
	}
	// Whatever goes wrong is in an error or in the listing, so nothing is logged.
	host, err := hostConfig(cfg, p.db, box, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, errors.Join(err, p.db.Close())
	}
	p.Host = pluginhost.New(host)
	return p, nil
}

// Add installs a plugin and audits that.
func (p *Plugins) Add(ctx context.Context, candidate pluginhost.Candidate) error {
	if err := p.Host.Add(ctx, candidate); err != nil {
		return err
	}
	return p.record(fmt.Sprintf("plugin add %s %s sha256 %s", candidate.Name, candidate.Path, candidate.SHA256))
}

// Remove removes a plugin and audits that.
func (p *Plugins) Remove(ctx context.Context, name string) error {
	if err := p.Host.Remove(ctx, name); err != nil {
		return err
	}
	return p.record("plugin remove " + name)
}

func (p *Plugins) record(what string) error {
	if err := p.audit.Append(audit.Entry{Actor: "shell:" + strconv.Itoa(os.Getuid()), Kind: "SETTING", What: what, Result: "ok"}); err != nil {
		return fmt.Errorf("it is done, but not audited: %w", err)
	}
	return nil
}

// Close stops what was started and releases the database.
func (p *Plugins) Close() error {
	p.Host.Close()
	return p.db.Close()
}
