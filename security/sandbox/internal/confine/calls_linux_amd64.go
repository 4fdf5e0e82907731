package confine

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// openCalls maps each call that opens a path to the argument with its flags.
func openCalls() map[uint32]uint32 { return map[uint32]uint32{unix.SYS_OPENAT: 2, unix.SYS_OPEN: 1} }

// archAttributes are the calls, special to this architecture, that set a file's mode, owner or times.
func archAttributes() []uint32 {
	return []uint32{unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_LCHOWN, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
}

// archChanges are the other calls, special to this architecture, that no read needs.
func archChanges() []uint32 { return []uint32{unix.SYS_IOPL, unix.SYS_IOPERM} }

// archBasics are the calls, special to this architecture, that a plugin needs.
func archBasics() []uint32 {
	return []uint32{
		unix.SYS_ARCH_PRCTL, unix.SYS_OPEN, unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_NEWFSTATAT, unix.SYS_EPOLL_WAIT,
		unix.SYS_POLL, unix.SYS_DUP2, unix.SYS_TIME,
	}
}
