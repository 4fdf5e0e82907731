package update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const (
	unit = "pipe.service"
	// probation is how long the new daemon must stay up.
	probation = 10 * time.Second
)

var databaseFiles = []string{"pipe.db", "pipe.db-wal"}

// switchTo installs the binaries in built. What they replace stays in the data
// directory, under previous/, until the next update.
func (i Installer) switchTo(ctx context.Context, built string) error {
	entries, err := os.ReadDir(built)
	var binaries []string
	for _, entry := range entries {
		binaries = append(binaries, entry.Name())
	}
	previous := filepath.Join(i.DataDir, "previous")
	if err := errors.Join(err, os.RemoveAll(previous), os.Mkdir(previous, 0o700), mirror(previous, i.BinDir, binaries)); err != nil {
		return fmt.Errorf("the old version cannot be saved, so nothing was changed: %w", err)
	}
	if !i.runsAsUnit(ctx) {
		if err := mirror(i.BinDir, built, binaries); err != nil {
			return errors.Join(fmt.Errorf("install the new version: %w", err), mirror(i.BinDir, previous, binaries))
		}
		fmt.Fprintln(i.Out, "The new version is installed. Restart Pipe to use it.")
		return nil
	}

	fmt.Fprintln(i.Out, "Restarting Pipe.")
	if err := errors.Join(systemctl(ctx, "stop"), mirror(previous, i.DataDir, databaseFiles)); err != nil {
		return errors.Join(fmt.Errorf("the database cannot be saved, so nothing was changed: %w", err), systemctl(ctx, "start"))
	}
	failure := mirror(i.BinDir, built, binaries)
	if failure == nil {
		failure = startAndWatch(ctx)
	}
	if failure == nil {
		fmt.Fprintln(i.Out, "The new version is running.")
		return nil
	}
	if err := i.goBack(ctx, previous, binaries); err != nil {
		return fmt.Errorf("the new version failed (%w), and so did going back (%w); the old files are in %s", failure, err, previous)
	}
	return fmt.Errorf("the new version failed, so the old one is running again: %w", failure)
}

func (i Installer) goBack(ctx context.Context, previous string, binaries []string) error {
	if err := errors.Join(systemctl(ctx, "stop"), mirror(i.BinDir, previous, binaries)); err != nil {
		return err
	}
	// The saved database is older, so it is used only if this one has been migrated beyond us.
	db, err := store.Open(ctx, i.DataDir)
	if err == nil {
		err = db.Close()
	} else {
		err = mirror(i.DataDir, previous, append([]string{"pipe.db-shm"}, databaseFiles...))
	}
	_ = systemctl(ctx, "reset-failed") // The unit may not have failed.
	return errors.Join(err, systemctl(ctx, "start"))
}

// runsAsUnit reports whether systemd runs these very binaries.
func (i Installer) runsAsUnit(ctx context.Context) bool {
	program, err := os.Readlink("/proc/" + mainPID(ctx) + "/exe")
	return err == nil && filepath.Dir(program) == i.BinDir
}

func startAndWatch(ctx context.Context) error {
	if err := systemctl(ctx, "start"); err != nil {
		return err
	}
	first := mainPID(ctx)
	for deadline := time.Now().Add(probation); time.Now().Before(deadline); {
		time.Sleep(time.Second)
		if now := mainPID(ctx); now != first || now == "0" {
			return errors.New("it did not stay up; journalctl -u pipe says why")
		}
	}
	return nil
}

func mainPID(ctx context.Context) string {
	pid, err := run(ctx, runner.Request{}, "systemctl", "show", "--property=MainPID", "--value", unit)
	if err != nil {
		return "0"
	}
	return pid
}

func systemctl(ctx context.Context, verb string) error {
	_, err := run(ctx, runner.Request{Timeout: 3 * time.Minute}, "systemctl", verb, unit)
	return err
}

// mirror makes each named file in to what it is in from, absence included.
func mirror(to, from string, names []string) error {
	for _, name := range names {
		source, err := os.Open(filepath.Join(from, name))
		if err == nil {
			err = errors.Join(replace(filepath.Join(to, name), source), source.Close())
		} else if errors.Is(err, fs.ErrNotExist) {
			err = os.RemoveAll(filepath.Join(to, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func replace(path string, source *os.File) error {
	info, err := source.Stat()
	if err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(info.Mode().Perm()))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // Does nothing after the replacement.
	if _, err := io.Copy(pending, source); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
