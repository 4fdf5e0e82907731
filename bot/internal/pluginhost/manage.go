package pluginhost

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Candidate is a binary that has described itself and could be added.
type Candidate struct {
	Info
	// Replaces is the binary of the added plugin with the same name, if there is one.
	Replaces string

	record record
}

// Examine runs a binary in the sandbox, with no grants, to read its manifest.
func (h *Host) Examine(ctx context.Context, path string) (Candidate, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Candidate{}, err
	}
	described, err := h.describe(ctx, path)
	if err != nil {
		return Candidate{}, err
	}
	installed, err := h.plugins(ctx)
	if err != nil {
		return Candidate{}, err
	}
	if err := h.checkNames(described.manifest, installed); err != nil {
		return Candidate{}, err
	}
	candidate := Candidate{Info: h.info(h.configure(described)), record: described}
	for _, p := range installed {
		if p.name == described.name {
			candidate.Replaces = p.file.path
		}
	}
	return candidate, nil
}

// Add pins the candidate's checksum and manifest. A running daemon sees it at once.
func (h *Host) Add(ctx context.Context, candidate Candidate) error {
	return h.save(ctx, &candidate.record)
}

// Remove forgets an added plugin and deletes its state, but not its binary.
func (h *Host) Remove(ctx context.Context, name string) error {
	if slices.Contains(bundledNames(), name) {
		return fmt.Errorf("%s ships with Pipe; to turn it off, set enabled = false under [plugins.%s] in the config", name, name)
	}
	err := h.config.DB.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, `DELETE FROM plugins WHERE name = ? RETURNING name`, name).Scan(&name); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM plugin_jobs WHERE plugin = ?`, name)
		return err
	})
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("no plugin is named %q; `pipe plugin list` shows their names", name)
	}
	if err != nil {
		return fmt.Errorf("remove the %s plugin: %w", name, err)
	}
	return os.RemoveAll(h.home(name))
}

// describe starts a binary once, with a throwaway directory.
func (h *Host) describe(ctx context.Context, path string) (record, error) {
	file, err := stat(path)
	if err != nil {
		return record{}, err
	}
	sum, err := checksum(path)
	if err != nil {
		return record{}, err
	}
	h.mu.Lock()
	p, err := h.start(launchSpec{name: filepath.Base(path), file: file, sha256: sum, diskMB: defaultDiskMB})
	h.mu.Unlock()
	if err != nil {
		return record{}, err
	}
	defer p.stop()
	if err := p.await(ctx); err != nil {
		return record{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	manifest, err := p.client.Describe(ctx, &wire.DescribeRequest{})
	if err == nil {
		err = manifest.Validate()
	}
	if err != nil {
		return record{}, fmt.Errorf("%s has no valid manifest: %s", path, oneLine(statusMessage(err), maxDetail))
	}
	return record{name: manifest.GetName(), file: file, sha256: sum, manifest: manifest}, nil
}
