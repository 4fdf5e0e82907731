package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
)

// Migrations are named NNN_subject.sql and applied in that order, once each.
// A released file never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (db *DB) migrate(ctx context.Context) error {
	if _, err := db.sql.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY) STRICT`); err != nil {
		return err
	}
	due, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	err = db.Rows(ctx, func(rows *sql.Rows) error {
		var name string
		if err := rows.Scan(&name); err != nil {
			return err
		}
		i := slices.Index(due, path.Join("migrations", name))
		if i < 0 {
			return fmt.Errorf("a newer Pipe wrote this data (migration %s is unknown here); install that version again, or restore a backup of the data directory", name)
		}
		due = slices.Delete(due, i, i+1)
		return nil
	}, `SELECT name FROM migrations`)
	if err != nil || len(due) == 0 {
		return err
	}
	return db.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, file := range due {
			if err := apply(ctx, tx, file); err != nil {
				return fmt.Errorf("apply %s: %w", file, err)
			}
		}
		return nil
	})
}

func apply(ctx context.Context, tx *sql.Tx, file string) error {
	script, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, string(script)); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO migrations (name) VALUES (?)`, path.Base(file))
	return err
}
