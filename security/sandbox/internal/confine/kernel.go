//go:build linux && (amd64 || arm64)

package confine

import (
	"fmt"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Detect asks the kernel what it supports.
func Detect() Kernel {
	var kernel Kernel
	if abi, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno == 0 {
		kernel.Landlock = int(abi)
	}
	kill := uint32(unix.SECCOMP_RET_KILL_PROCESS)
	_, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&kill)))
	kernel.Seccomp = errno == 0
	return kernel
}

// DieWithParent has a child killed when the thread that starts it ends.
func DieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

// dropPrivileges keeps only the given capabilities, and makes sure that no exec,
// as root or of a setuid program, brings others back.
func dropPrivileges(keep ...int) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	header, sets, err := capabilities()
	if err != nil {
		return err
	}
	var mask [2]uint32
	for _, capability := range keep {
		mask[capability/32] |= 1 << (capability % 32)
	}
	for i := range sets {
		sets[i].Effective &= mask[i]
		sets[i].Permitted &= mask[i]
		sets[i].Inheritable &= mask[i]
	}
	if err := unix.Capset(&header, &sets[0]); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}

func capabilities() (header unix.CapUserHeader, sets [2]unix.CapUserData, err error) {
	header.Version = unix.LINUX_CAPABILITY_VERSION_3
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return header, sets, fmt.Errorf("read capabilities: %w", err)
	}
	return header, sets, nil
}

func capable(capability int) bool {
	_, sets, err := capabilities()
	return err == nil && sets[capability/32].Effective&(1<<(capability%32)) != 0
}
