//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// CanMount reports whether this process can make read-only mounts of its own,
// which takes Linux 5.12 and CAP_SYS_ADMIN.
func CanMount() bool {
	if !capable(unix.CAP_SYS_ADMIN) {
		return false
	}
	works := make(chan bool)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread and its namespace end here
		if unix.Gettid() == os.Getpid() {
			// The main thread would be parked instead. While it is held, another is used.
			defer runtime.UnlockOSThread()
			works <- CanMount()
			return
		}
		works <- privateMounts() == nil && setMount("/", unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY, 0) == nil
	}()
	return <-works
}

func privateMounts() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
}

func setMount(path string, flags uint, set, unset uint64) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, flags, &unix.MountAttr{Attr_set: set, Attr_clr: unset})
}

// mount gives this thread the view by means of a mount namespace. It is second
// best: mount tables show it, and a hidden directory looks empty.
func (f Files) mount() error {
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("find the working directory: %w", err)
	}
	if err := privateMounts(); err != nil {
		return fmt.Errorf("make a mount namespace: %w", err)
	}
	if err := f.mask(); err != nil {
		return fmt.Errorf("hide secrets: %w", err)
	}
	// A read-only mount does not stop writes to devices.
	err = setMount("/", unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV, 0)
	for _, path := range []string{f.Temp, os.DevNull, "/dev/zero", "/dev/random", "/dev/urandom"} {
		if err == nil && path != "" {
			err = errors.Join(unix.Mount(path, path, "", unix.MS_BIND, ""), setMount(path, 0, 0, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV))
		}
	}
	if err != nil {
		return fmt.Errorf("make the file system read-only: %w", err)
	}
	return os.Chdir(dir) // or relative paths would still lead beneath a mask
}

// mask covers hidden directories with empty ones, and hidden files with a
// device that cannot be opened.
func (f Files) mask() error {
	kept := map[string]int{}
	for _, path := range resolve(f.Except) {
		fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err != nil {
			return err
		}
		kept[path] = fd
	}
	for _, path := range resolve(f.Hidden) {
		info, err := os.Stat(path)
		if err == nil && info.IsDir() {
			err = unix.Mount("hidden-by-pipe", path, "tmpfs", 0, "size=64k,mode=700")
		} else if err == nil {
			err = unix.Mount(os.DevNull, path, "", unix.MS_BIND, "")
		}
		if err != nil {
			return err
		}
	}
	for path, fd := range kept {
		if err := errors.Join(os.MkdirAll(path, 0o700), unix.MoveMount(fd, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)); err != nil {
			return err
		}
	}
	return nil
}
