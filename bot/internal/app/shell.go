package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/audit"
)

// Shell is what a subcommand needs to change a setting, whether or not the daemon runs.
type Shell struct {
	DB    *store.DB
	Audit *audit.Log
	// Actor is the shell's user, as the audit log names them.
	Actor string
}

// OpenShell takes no lock on the data directory. The caller must Close the result.
func OpenShell(ctx context.Context, dataDir string) (*Shell, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory (run as Pipe's user): %w", err)
	}
	log, err := audit.Open(filepath.Join(dataDir, audit.FileName))
	if err != nil {
		return nil, fmt.Errorf("%w; run this as Pipe's user", err)
	}
	db, err := store.Open(ctx, dataDir)
	if err != nil {
		return nil, err
	}
	return &Shell{DB: db, Audit: log, Actor: fmt.Sprintf("shell:%d", os.Getuid())}, nil
}

// Record audits a change that has been made.
func (s *Shell) Record(what string) error {
	if err := s.Audit.Append(audit.Entry{Actor: s.Actor, Kind: "SETTING", What: what, Result: "ok"}); err != nil {
		return fmt.Errorf("it is done, but not audited: %w", err)
	}
	return nil
}

// Close releases the database.
func (s *Shell) Close() error { return s.DB.Close() }
