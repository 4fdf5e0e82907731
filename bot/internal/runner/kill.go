package runner

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// killSession kills the leader's process group and, where /proc lists them,
// the groups that programs such as timeout start within its session.
func killSession(leader int) {
	if leader <= 1 {
		return
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL) // It may have gone already.
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(pid); err != nil || session != leader {
			continue
		}
		if group, err := syscall.Getpgid(pid); err == nil && group > 1 {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
	}
}
