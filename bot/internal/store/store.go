// Package store opens Pipe's SQLite database and keeps its schema current.
// Each package that stores something owns its tables and its queries.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"
)

// DB is the database. It has one connection, so rows must be closed before
// the next statement; Rows and Row see to that.
type DB struct {
	sql     *sql.DB
	reserve *Reserve
}

// Open opens or creates the database in the data directory.
func Open(ctx context.Context, dataDir string) (*DB, error) {
	path := filepath.Join(dataDir, "pipe.db")
	// SQLite gives its side files the mode of the main file.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := file.Close(); err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	pragmas := url.Values{"_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(NORMAL)", "secure_delete(ON)", "cache_size(-512)",
	}}
	handle, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, OmitHost: true, RawQuery: pragmas.Encode()}).String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	handle.SetMaxOpenConns(1)
	db := &DB{sql: handle, reserve: &Reserve{path: filepath.Join(dataDir, "reserve"), database: handle, log: path + "-wal"}}
	if err := db.withSpace(ctx, db.sql, func() error { return db.migrate(ctx) }); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), handle.Close())
	}
	return db, nil
}

// Close closes the database.
func (db *DB) Close() error { return db.sql.Close() }

// Ping returns nil if the database answers a query.
func (db *DB) Ping(ctx context.Context) error {
	var one int
	return db.Row(ctx, `SELECT 1`).Scan(&one)
}

// Reserve returns the space set aside for a full disk.
func (db *DB) Reserve() *Reserve { return db.reserve }

// Exec runs a statement and returns how many rows it changed. The change
// survives a crash of Pipe, but perhaps not a power cut. It is made even if
// ctx has been cancelled, since a stopped turn still has to be recorded.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	var changed int64
	err := db.withSpace(ctx, db.sql, func() error {
		result, err := db.sql.ExecContext(context.WithoutCancel(ctx), query, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// ExecDurably is Exec for a change that must also survive a power cut.
func (db *DB) ExecDurably(ctx context.Context, query string, args ...any) (int64, error) {
	ctx = context.WithoutCancel(ctx)
	conn, err := db.sql.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA synchronous = FULL"); err != nil {
		return 0, err
	}
	var changed int64
	err = db.withSpace(ctx, conn, func() error {
		result, err := conn.ExecContext(ctx, query, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	_, resetErr := conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL")
	return changed, errors.Join(err, resetErr)
}

// Tx runs work in a transaction, again if the disk was full.
func (db *DB) Tx(ctx context.Context, work func(context.Context, *sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	return db.withSpace(ctx, db.sql, func() error {
		tx, err := db.sql.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		if err := work(ctx, tx); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// Row runs a query for one row; Scan gives sql.ErrNoRows if there is none.
func (db *DB) Row(ctx context.Context, query string, args ...any) *sql.Row {
	return db.sql.QueryRowContext(context.WithoutCancel(ctx), query, args...)
}

// Rows calls scan for each row of a query. scan must not use the database.
func (db *DB) Rows(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.sql.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// executor is the database, or its one connection while that is held.
type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// withSpace tries again if write finds the disk full: first in the room that
// the database already holds, then after giving up the reserve file.
func (db *DB) withSpace(ctx context.Context, on executor, write func() error) error {
	err := write()
	if isFull(err) {
		_, _ = on.ExecContext(context.WithoutCancel(ctx), rewindLog) // the retry says whether it helped
		err = write()
	}
	if isFull(err) && db.reserve.Release() {
		err = write()
	}
	return err
}

func isFull(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code()&0xff == sqlitelib.SQLITE_FULL || failure.Code()&0xff == sqlitelib.SQLITE_IOERR)
}
