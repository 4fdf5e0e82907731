package pluginhost

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// Under a root daemon each plugin has a uid from a range that neither
// distributions nor systemd hand out, and that a container's user namespace maps.
const (
	firstUID     = 60578
	uidCount     = 600
	bundledSlots = 16
)

// maxTempPath leaves room for a socket's name within the kernel's 108 bytes.
const maxTempPath = 80

// account numbers the plugin's uid. Zero is for binaries that are only being described.
func (r record) account() int64 {
	if r.bundled {
		return int64(1 + slices.Index(bundledNames(), r.name))
	}
	return bundledSlots + r.id%(uidCount-bundledSlots)
}

// uid returns zero if the plugin has to share the daemon's.
func (s launchSpec) uid() uint32 {
	if os.Geteuid() != 0 {
		return 0
	}
	return uint32(firstUID + s.account)
}

func (h *Host) home(name string) string { return filepath.Join(h.config.StateRoot, name) }

// dirs are the two places that a process can open.
type dirs struct {
	state, temp string
	// stateAsSeen is the path by which the plugin reaches state.
	stateAsSeen string
	// throwaway, if set, goes when the process has ended.
	throwaway string
}

// makeDirs prefers a lasting temp directory, which keeps caches and needs no
// free space at the next start.
func makeDirs(spec launchSpec) (dirs, error) {
	d := dirs{state: filepath.Join(spec.home, "state"), temp: filepath.Join(spec.home, "tmp")}
	d.stateAsSeen = d.state
	if spec.home != "" {
		// Modes are set outright, since the daemon's umask may be strict.
		err := errors.Join(os.MkdirAll(spec.home, 0o711), os.Chmod(filepath.Dir(spec.home), 0o711), os.Chmod(spec.home, 0o711))
		if err != nil {
			return d, fmt.Errorf("make its state directory: %w", err)
		}
		if spec.canReach(spec.home) && len(d.temp) <= maxTempPath {
			return d, nil
		}
		if !spec.canReach(spec.home) && runtime.GOOS == "linux" {
			d.stateAsSeen = "/proc/self/cwd" // The sandbox starts it there.
		}
	}
	parent := os.TempDir()
	if !spec.canReach(parent) || len(parent) > maxTempPath-len("/pipe-plugin-4294967295/tmp") {
		parent = "/tmp"
	}
	var err error
	if d.throwaway, err = os.MkdirTemp(parent, "pipe-plugin-"); err != nil {
		return d, fmt.Errorf("make its temporary directory: %w", err)
	}
	d.temp = filepath.Join(d.throwaway, "tmp")
	if spec.home == "" {
		d.state = filepath.Join(d.throwaway, "state")
	}
	return d, os.Chmod(d.throwaway, 0o711)
}

// canReach reports whether the plugin's uid may pass through dir and its parents.
func (s launchSpec) canReach(dir string) bool {
	if s.uid() == 0 {
		return true
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && isOpenToAll(dir) && isOpenToAll(resolved)
}

func isOpenToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == filepath.Dir(dir) || isOpenToAll(filepath.Dir(dir)))
}
