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

// Keep releases memory at the start of each idle spell, until ctx ends.
func Keep(ctx context.Context) error {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var released uint64
	for last := allocated(); ; last = allocated() {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if now := allocated(); now-last < quietBytes && now-released > worthBytes {
			debug.FreeOSMemory()
			releaseProgram()
			released = allocated()
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
