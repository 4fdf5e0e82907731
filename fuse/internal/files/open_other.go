//go:build !linux

package files

import "golang.org/x/sys/unix"

// searchOnly needs the right to list the directory on these systems.
const searchOnly = unix.O_RDONLY
