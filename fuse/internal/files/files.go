// Package files reads and replaces files on this machine or through a shell.
//
// Paths are absolute and already resolved: no method follows a symbolic link,
// so a link planted after a path was judged cannot redirect a write.
package files

import (
	"context"
	"errors"
	"fmt"
)

// Kind says what is at a path.
type Kind string

// The kinds of path.
const (
	Absent    Kind = "absent"
	Regular   Kind = "file"
	Directory Kind = "directory"
	Symlink   Kind = "symlink"
	Special   Kind = "special"
)

// Unowned as a UID or GID leaves the owner to the system.
const Unowned = -1

var (
	// ErrTooMany is returned by a walk that exceeds its limit.
	ErrTooMany = errors.New("too many files")
	// ErrLinked is returned when a path leads through a symbolic link.
	ErrLinked = errors.New("the path leads through a symbolic link")
)

// Info describes one path.
type Info struct {
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
	// Mode holds the permission, setuid, setgid and sticky bits.
	Mode uint32 `json:"mode,omitempty"`
	UID  int    `json:"uid,omitempty"`
	GID  int    `json:"gid,omitempty"`
	Size int64  `json:"size,omitempty"`
	Link string `json:"link,omitempty"`
	// Restorable reports whether this user could put the path back as it is.
	Restorable bool `json:"-"`
}

// Attributes returns the mode and owner as a person reads them.
func (i Info) Attributes() string { return fmt.Sprintf("%04o %d:%d", i.Mode, i.UID, i.GID) }

// Usage counts everything but directories.
type Usage struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// System is a machine's files.
type System interface {
	// Stat describes a path. A missing one is Absent, not an error.
	Stat(ctx context.Context, path string) (Info, error)
	// Read returns at most limit bytes of a regular file.
	Read(ctx context.Context, path string, limit int64) ([]byte, error)
	// Walk describes what lies beneath root, parents first.
	Walk(ctx context.Context, root string, limit int) ([]Info, error)
	// Measure counts the paths and, with recursive, what lies beneath them.
	Measure(ctx context.Context, paths []string, recursive bool) (Usage, error)
	// Put makes want.Path what want describes, durably and where possible
	// atomically. It removes a directory only if that is empty.
	Put(ctx context.Context, want Info, content []byte) error
	// SetAttributes changes only the mode and owner.
	SetAttributes(ctx context.Context, want Info) error
}
