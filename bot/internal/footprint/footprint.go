// Package footprint hands memory back to the system while the daemon is idle,
// which on a server is nearly always.
package footprint

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	lookEvery = 3 * time.Second
	// Allocating less than quietBytes between two looks counts as idle, and
	// less than worthBytes since the last release leaves nothing to gain.
	quietBytes = 64 << 10
	worthBytes = 256 << 10
)

// Keep releases memory whenever the process is idle, until ctx ends.
func Keep(ctx context.Context) error {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	releaseProgram := programReleaser()
	var released uint64
	for last := allocated(); ; last = allocated() {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		now := allocated()
		if now-last >= quietBytes {
			continue
		}
		if now-released > worthBytes {
			debug.FreeOSMemory()
			released = allocated()
		}
		// At every look, as the kernel maps up to 2 MiB for each page that a timer touches.
		releaseProgram()
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
