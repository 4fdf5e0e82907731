package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	backupDepth  = 4
	backupBudget = 20_000
)

// Backups finds the newest file at or under each path.
func (inv *Inventory) Backups(_ context.Context, args server.Paths) ([]server.Backup, error) {
	if len(args.Paths) > maxPaths {
		return nil, fmt.Errorf("ask about at most %d paths at a time", maxPaths)
	}
	backups := make([]server.Backup, len(args.Paths))
	for i, name := range args.Paths {
		backups[i] = inv.backup(name)
	}
	return backups, nil
}

func (inv *Inventory) backup(name string) server.Backup {
	backup := server.Backup{Path: name}
	consider := func(file string, info fs.FileInfo) {
		if info.ModTime().After(backup.Modified) {
			backup.Newest, backup.Size, backup.Modified = file, info.Size(), info.ModTime()
		}
	}
	switch info, err := inv.files.stat(name); {
	case !path.IsAbs(name):
		backup.Problem = "the path is not absolute"
	case errors.Is(err, fs.ErrNotExist):
		backup.Missing = true
	case err != nil || info.IsDir() && !inv.files.listable(name):
		backup.Problem = "Pipe may not look there"
	case !info.IsDir():
		consider(name, info)
	default:
		complete := inv.files.walk(name, backupDepth, backupBudget, func(file string, entry fs.DirEntry) {
			if info, err := entry.Info(); err == nil && !isByproduct(entry.Name()) {
				consider(file, info)
			}
		})
		if !complete {
			backup.Problem = fmt.Sprintf("it holds over %d files; name the directory of its snapshots or its index instead", backupBudget)
		}
	}
	return backup
}

func (f files) listable(dir string) bool {
	file, err := os.Open(f.locate(dir))
	return err == nil && file.Close() == nil
}

// isByproduct knows the files that a backup job touches even when it fails.
func isByproduct(name string) bool {
	switch path.Ext(name) {
	case ".log", ".lock", ".pid", ".tmp", ".part", ".partial":
		return true
	default:
		return strings.HasPrefix(name, ".")
	}
}
