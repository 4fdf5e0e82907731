package confine

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// openCalls maps each call that opens a path to the argument with its flags.
func openCalls() map[uint32]uint32 { return map[uint32]uint32{unix.SYS_OPENAT: 2} }

// archAttributes are the calls, special to this architecture, that set a file's mode, owner or times.
func archAttributes() []uint32 { return nil }

// archChanges are the other calls, special to this architecture, that no read needs.
func archChanges() []uint32 { return nil }

// archBasics are the calls, special to this architecture, that a plugin needs.
func archBasics() []uint32 { return []uint32{unix.SYS_FSTATAT} }
