package pluginhost

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

// record is a row of the plugins table: a binary and what it said of itself.
type record struct {
	id       int64
	name     string
	bundled  bool
	file     fingerprint
	sha256   string
	manifest *wire.Manifest
}

// fingerprint tells cheaply that a file has not changed. It saves work and is
// no defence: the launcher verifies the checksum.
type fingerprint struct {
	path           string
	size, modified int64
}

func stat(path string) (fingerprint, error) {
	info, err := os.Stat(path)
	if err != nil {
		return fingerprint{}, err
	}
	if !info.Mode().IsRegular() {
		return fingerprint{}, fmt.Errorf("%s is not a file", path)
	}
	return fingerprint{path: path, size: info.Size(), modified: info.ModTime().UnixNano()}, nil
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// records lists the table in the order of adding.
func (h *Host) records(ctx context.Context) ([]record, error) {
	var records []record
	err := h.config.DB.Rows(ctx, func(rows *sql.Rows) error {
		r := record{manifest: &wire.Manifest{}}
		var manifest []byte
		if err := rows.Scan(&r.id, &r.name, &r.bundled, &r.file.path, &r.file.size, &r.file.modified, &r.sha256, &manifest); err != nil {
			return err
		}
		records = append(records, r)
		return proto.Unmarshal(manifest, r.manifest)
	}, `SELECT id, name, bundled, path, size, modified, sha256, manifest FROM plugins ORDER BY id`)
	if err != nil {
		return nil, fmt.Errorf("read the list of plugins: %w", err)
	}
	return records, nil
}

// Installed names the bundled plugins and the added ones. It reads no manifest and starts nothing.
func (h *Host) Installed(ctx context.Context) ([]string, error) {
	names := bundledNames()
	err := h.config.DB.Rows(ctx, func(rows *sql.Rows) error {
		var name string
		err := rows.Scan(&name)
		names = append(names, name)
		return err
	}, `SELECT name FROM plugins WHERE NOT bundled ORDER BY id`)
	if err != nil {
		return nil, fmt.Errorf("read the list of plugins: %w", err)
	}
	return names, nil
}

// save inserts or replaces the record, and sets its id.
func (h *Host) save(ctx context.Context, r *record) error {
	manifest, err := proto.Marshal(r.manifest)
	if err != nil {
		return err
	}
	err = h.config.DB.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		// An upsert would use up an id each time.
		_, err := tx.ExecContext(ctx, `INSERT INTO plugins (name, bundled, path, size, modified, sha256, manifest)
			SELECT ?1, 0, '', 0, 0, '', x'' WHERE NOT EXISTS (SELECT 1 FROM plugins WHERE name = ?1)`, r.name)
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `UPDATE plugins SET bundled = ?, path = ?, size = ?, modified = ?, sha256 = ?, manifest = ?
			WHERE name = ? RETURNING id`, r.bundled, r.file.path, r.file.size, r.file.modified, r.sha256, manifest, r.name).Scan(&r.id)
	})
	if err != nil {
		return fmt.Errorf("save the %s plugin: %w", r.name, err)
	}
	return nil
}
