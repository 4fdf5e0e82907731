//go:build linux && (amd64 || arm64)

package confine

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	accessRead    = unix.LANDLOCK_ACCESS_FS_READ_FILE
	accessList    = unix.LANDLOCK_ACCESS_FS_READ_DIR
	accessExecute = unix.LANDLOCK_ACCESS_FS_EXECUTE
	accessWrite   = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// accessOwn is the use of a directory of one's own: no devices, links or programs.
	accessOwn = accessRead | accessList | accessWrite | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR
)

// ruleset denies every file access that the kernel's ABI can, until allowed.
type ruleset struct {
	file    *os.File
	handled uint64
}

func newRuleset(abi int) (*ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1}
	if abi >= 2 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= 3 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	return &ruleset{file: os.NewFile(fd, "landlock"), handled: attr.Handled_access_fs}, nil
}

// allow grants access to the open file, or to all beneath the open directory.
func (r *ruleset) allow(fd int, access uint64) error {
	attr := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.file.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("add a Landlock rule: %w", errno)
	}
	return nil
}

func (r *ruleset) allowPath(path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	return r.allow(fd, access)
}

// restrict binds this thread to the ruleset.
func restrict(fd int) error {
	if _, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(fd), 0, 0); errno != 0 {
		return fmt.Errorf("apply the Landlock ruleset: %w", errno)
	}
	return nil
}

// Ruleset returns the view as a Landlock ruleset. It is a snapshot: a file that
// appears later beside a hidden one is unreadable too.
func (f Files) Ruleset(kernel Kernel) (*os.File, error) {
	rules, err := newRuleset(kernel.Landlock)
	if err != nil {
		return nil, err
	}
	if err := f.addRules(rules); err != nil {
		rules.file.Close()
		return nil, err
	}
	return rules.file, nil
}

func (f Files) addRules(rules *ruleset) error {
	err := errors.Join(rules.allowPath("/", accessList|accessExecute), rules.allowPath(os.DevNull, accessRead|accessWrite))
	if err == nil && f.Temp != "" {
		err = rules.allowPath(f.Temp, accessOwn|unix.LANDLOCK_ACCESS_FS_MAKE_FIFO|unix.LANDLOCK_ACCESS_FS_MAKE_SYM)
	}
	if err != nil {
		return err
	}
	for _, path := range f.Except {
		_ = rules.allowPath(path, accessRead) // it need not exist
	}
	return allowAllBut(rules, f.Hidden)
}
