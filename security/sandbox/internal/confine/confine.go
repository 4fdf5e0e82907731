// Package confine asks the kernel to restrict a program, and then becomes that
// program.
//
// Restrictions go on the calling thread, which must be the locked main thread
// of a process made for the purpose. A process that forked from a restricted
// thread and lived on would share its Landlock domain with the child, and the
// child could open its memory.
package confine

import (
	"fmt"
	"syscall"
)

// Kernel is what this machine can enforce.
type Kernel struct {
	// Landlock is the ABI version, or 0 without it.
	Landlock int
	Seccomp  bool
}

// Program is a safe command's program, and what it may do.
type Program struct {
	Kernel Kernel
	Path   string
	// User, if set, is the account to change to.
	User *syscall.Credential
	// Trusted skips every restriction below.
	Trusted bool
	// Sockets allows the network and local services.
	Sockets bool
	// IgnoreAttributes has changes of mode, owner and times succeed and do
	// nothing, where otherwise they fail.
	IgnoreAttributes bool
	// Ruleset is the descriptor of a Landlock ruleset, or 0.
	Ruleset int
	// Mounts, if set, asks for read-only mounts in place of Landlock.
	Mounts *Files
}

// Files is a program's view of the file system: it may read all but Hidden, and
// write only to Temp, if that is set.
type Files struct {
	Hidden []string
	// Except lists readable places inside hidden directories.
	Except []string
	Temp   string
}

// Plugin is a plugin's binary, and what it may do.
type Plugin struct {
	Kernel Kernel
	// Dirs are the only places that it can open.
	Dirs []string
	// Memory is its limit in bytes.
	Memory uint64
	// OwnUser is set when no other program runs under its uid.
	OwnUser bool
}

func (p Program) changeUser() error {
	if p.User == nil {
		return nil
	}
	groups := make([]int, len(p.User.Groups))
	for i, group := range p.User.Groups {
		groups[i] = int(group)
	}
	err := syscall.Setgroups(groups)
	if err == nil {
		err = syscall.Setgid(int(p.User.Gid))
	}
	if err == nil {
		err = syscall.Setuid(int(p.User.Uid))
	}
	if err != nil {
		return fmt.Errorf("become user %d: %w", p.User.Uid, err)
	}
	return nil
}
