// Package confine asks the kernel to restrict a program, and then becomes that
// program.
//
// Restrictions go on the calling thread, which must be the locked main thread
// of a process made for the purpose. A process that forked from a restricted
// thread and lived on would share its Landlock domain with the child, and the
// child could open its memory.
package confine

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
	// Sockets allows the network and local services.
	Sockets bool
	// Ruleset is the descriptor of a Landlock ruleset, or 0.
	Ruleset int
	// Mounts, if set, asks for read-only mounts in place of Landlock.
	Mounts *Files
}

// Files is a program's view of the file system: it may read all but Hidden, and
// write only to Temp.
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
