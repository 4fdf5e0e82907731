package footprint

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// programReleaser returns a function that unmaps the pages of the binary, most
// of which only start-up has touched. They stay in the page cache for as long
// as the kernel has room, and come back from there when they are needed.
func programReleaser() func() {
	regions := sync.OnceValue(func() []region {
		smaps, _ := os.ReadFile("/proc/self/smaps") // Without it nothing is released.
		return cleanRegions(string(smaps))
	})
	return func() {
		for _, region := range regions() {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, region.start, region.end-region.start, unix.MADV_DONTNEED) // Only advice.
		}
	}
}

type region struct{ start, end uintptr }

// cleanRegions lists the read-only mappings of files in which no page differs
// from the file, so that dropping them loses nothing. A relocated one does differ.
func cleanRegions(smaps string) []region {
	var clean []region
	var current region
	var readOnlyFile bool
	for line := range strings.Lines(smaps) {
		var permissions string
		if count, found := strings.CutPrefix(line, "Anonymous:"); found {
			if readOnlyFile && strings.TrimSpace(count) == "0 kB" {
				clean = append(clean, current)
			}
		} else if line[0] < 'A' || line[0] > 'Z' {
			_, err := fmt.Sscanf(line, "%x-%x %s", &current.start, &current.end, &permissions)
			readOnlyFile = err == nil && (permissions == "r-xp" || permissions == "r--p") && strings.Contains(line, " /")
		}
	}
	return clean
}
