package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func (Local) Put(_ context.Context, want Info, content []byte) error {
	err := at("write", want.Path, func(p place) error {
		if err := p.put(want, content); err != nil {
			return err
		}
		return p.syncDirectory()
	})
	if want.Kind == Absent && errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

func (Local) SetAttributes(_ context.Context, want Info) error {
	return at("set the mode and owner of", want.Path, func(p place) error { return p.setAttributes(want) })
}

func (p place) put(want Info, content []byte) error {
	stat, err := p.stat()
	present := Absent
	if err == nil {
		present = kindOf(uint32(stat.Mode)) //nolint:unconvert // narrower on macOS
	}
	if present != Absent && (want.Kind == Absent || (present == Directory) != (want.Kind == Directory)) {
		if err := p.remove(present); err != nil {
			return err
		}
	}
	switch want.Kind {
	case Absent:
		return nil
	case Directory:
		if err := unix.Mkdirat(p.dir, p.name, 0o700); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
		return p.setAttributes(want)
	case Symlink:
		return p.replace(func(next place) error {
			if err := unix.Symlinkat(want.Link, next.dir, next.name); err != nil {
				return err
			}
			return next.setAttributes(want)
		})
	case Regular:
		if present == Regular && stat.Nlink > 1 {
			return p.overwrite(want, content)
		}
		err := p.replace(func(next place) error { return next.create(want, content, p) })
		// A mount point cannot be renamed over, and a file may be writable
		// where its directory is not or its owner cannot be kept.
		if present == Regular && (errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EROFS) || errors.Is(err, os.ErrPermission)) {
			return p.overwrite(want, content)
		}
		return err
	default:
		return fmt.Errorf("cannot create a %s file", want.Kind)
	}
}

func (p place) remove(present Kind) error {
	if present == Directory {
		return unix.Unlinkat(p.dir, p.name, unix.AT_REMOVEDIR)
	}
	return unix.Unlinkat(p.dir, p.name, 0)
}

// replace builds a hidden sibling, which no "include *" picks up, and renames it into place.
func (p place) replace(build func(next place) error) error {
	next := place{p.dir, ".pipe-" + rand.Text()[:12] + "~"}
	err := build(next)
	if err == nil {
		err = unix.Renameat(next.dir, next.name, p.dir, p.name)
	}
	if err != nil {
		_ = next.remove(Regular)
	}
	return err
}

func (p place) create(want Info, content []byte, old place) error {
	file, err := p.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return errors.Unwrap(err)
	}
	copyExtendedAttributes(old, file)
	return finish(file, want)
}

func (p place) overwrite(want Info, content []byte) error {
	file, err := p.openRegular(unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return errors.Unwrap(err)
	}
	if err := file.Truncate(int64(len(content))); err != nil {
		return err
	}
	return finish(file, want)
}

// finish sets the owner before the mode, because a change of owner clears setuid.
func finish(file *os.File, want Info) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return err
	}
	reowned := want.UID != Unowned && (want.UID != int(stat.Uid) || want.GID != int(stat.Gid))
	if reowned {
		if err := unix.Fchown(int(file.Fd()), want.UID, want.GID); err != nil {
			return err
		}
	}
	if reowned || uint32(stat.Mode)&0o7777 != want.Mode { //nolint:unconvert // narrower on macOS
		if err := unix.Fchmod(int(file.Fd()), want.Mode); err != nil {
			return err
		}
	}
	return file.Sync()
}

func (p place) setAttributes(want Info) error {
	if want.Kind == Symlink {
		return unix.Fchownat(p.dir, p.name, want.UID, want.GID, unix.AT_SYMLINK_NOFOLLOW)
	}
	file, err := p.open(unix.O_RDONLY, 0)
	if errors.Is(err, os.ErrPermission) {
		// An owner may change the mode of a file that they cannot open.
		return unix.Fchmodat(p.dir, p.name, want.Mode, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return finish(file, want)
}

func (p place) syncDirectory() error {
	dir, err := place{p.dir, "."}.open(unix.O_RDONLY, 0)
	if errors.Is(err, os.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Sync(); err != nil && !errors.Is(err, unix.EINVAL) {
		return err
	}
	return nil
}

// copyExtendedAttributes carries over ACLs and SELinux labels where the file
// system has them. Like any write, it drops file capabilities.
func copyExtendedAttributes(from place, to *os.File) {
	old, err := from.openRegular(unix.O_RDONLY)
	if err != nil {
		return
	}
	defer old.Close()
	buffer := make([]byte, 64<<10)
	n, err := unix.Flistxattr(int(old.Fd()), buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if n, err := unix.Fgetxattr(int(old.Fd()), name, buffer); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(int(to.Fd()), name, buffer[:n], 0)
		}
	}
}
