package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Local is the files of this machine. It opens a path one element at a time,
// so nothing can be swapped between the check and the use.
type Local struct{}

// place is a name in an open directory.
type place struct {
	dir  int
	name string
}

func (p place) close() { _ = unix.Close(p.dir) }

func locate(path string) (place, error) {
	if !filepath.IsAbs(path) {
		return place{}, errors.New("the path is not absolute")
	}
	const flags = searchOnly | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	dir, err := unix.Open("/", flags, 0)
	if err != nil {
		return place{}, err
	}
	names := strings.Split(filepath.Clean(path), "/")[1:]
	for _, name := range names[:len(names)-1] {
		here := place{dir, name}
		dir, err = unix.Openat(here.dir, name, flags, 0)
		if err != nil && here.isLink() {
			err = ErrLinked
		}
		here.close()
		if err != nil {
			return place{}, err
		}
	}
	if path == "/" {
		return place{dir, "."}, nil
	}
	return place{dir, names[len(names)-1]}, nil
}

// at runs one operation on a path and names both in its error.
func at(operation, path string, do func(place) error) error {
	p, err := locate(path)
	if err == nil {
		defer p.close()
		err = do(p)
	}
	if err != nil {
		return &fs.PathError{Op: operation, Path: path, Err: err}
	}
	return nil
}

func (p place) stat() (stat unix.Stat_t, err error) {
	err = unix.Fstatat(p.dir, p.name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	return stat, err
}

func (p place) isLink() bool {
	stat, err := p.stat()
	return err == nil && kindOf(uint32(stat.Mode)) == Symlink //nolint:unconvert // narrower on macOS
}

// open does not wait for the other end of a pipe that took the file's place.
func (p place) open(flags int, mode uint32) (*os.File, error) {
	fd, err := unix.Openat(p.dir, p.name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, mode)
	if errors.Is(err, unix.ELOOP) {
		return nil, ErrLinked
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), p.name), nil
}

func (p place) openRegular(flags int) (*os.File, error) {
	file, err := p.open(flags, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(errors.New("not a regular file"), file.Close())
	}
	return file, nil
}

func kindOf(mode uint32) Kind {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return Regular
	case unix.S_IFDIR:
		return Directory
	case unix.S_IFLNK:
		return Symlink
	default:
		return Special
	}
}

func (Local) Stat(_ context.Context, path string) (Info, error) {
	info := Info{Path: path, Kind: Absent, Restorable: true}
	err := at("examine", path, func(p place) error {
		info.Restorable = unix.Faccessat(p.dir, ".", unix.W_OK, 0) == nil
		stat, err := p.stat()
		if err != nil {
			return err
		}
		mode := uint32(stat.Mode) //nolint:unconvert // narrower on macOS
		info.Kind, info.Mode, info.UID, info.GID = kindOf(mode), mode&0o7777, int(stat.Uid), int(stat.Gid)
		owned := os.Geteuid() == 0 || os.Geteuid() == info.UID
		info.Restorable = owned && (info.Restorable || info.Kind == Directory)
		switch info.Kind {
		case Regular:
			info.Size = stat.Size
			info.Restorable = info.Restorable || unix.Faccessat(p.dir, p.name, unix.W_OK, 0) == nil
		case Symlink:
			target := make([]byte, unix.PathMax)
			n, err := unix.Readlinkat(p.dir, p.name, target)
			if err != nil {
				return err
			}
			info.Link = string(target[:n])
		}
		return nil
	})
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		err = nil
	}
	return info, err
}

func (Local) Read(_ context.Context, path string, limit int64) (content []byte, err error) {
	err = at("read", path, func(p place) error {
		file, err := p.openRegular(unix.O_RDONLY)
		if err != nil {
			return err
		}
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, limit))
		return err
	})
	return content, err
}

func (l Local) Walk(ctx context.Context, root string, limit int) ([]Info, error) {
	var found []Info
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if len(found) == limit {
			return fmt.Errorf("%w: over %d", ErrTooMany, limit)
		}
		info, err := l.Stat(ctx, path)
		found = append(found, info)
		return err
	})
	return found, err
}

func (Local) Measure(ctx context.Context, paths []string, recursive bool) (Usage, error) {
	var usage Usage
	count := func(_ string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && !recursive:
			return fs.SkipDir
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				usage.Files++
				usage.Bytes += info.Size()
			}
		}
		return ctx.Err()
	}
	for _, path := range paths {
		if err := filepath.WalkDir(path, count); err != nil {
			return usage, err
		}
	}
	return usage, nil
}
