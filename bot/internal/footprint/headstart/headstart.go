// Package headstart spares a starting process its first garbage collections.
// The libraries' initialisers alone reach the collector's first threshold, and
// nearly all that they allocate stays. Import it for this effect.
//
// It imports little, so that it is initialised before most of them.
package headstart

import (
	"runtime/debug"
	"time"
)

const (
	// percent moves the first threshold from 4 MiB to 16.
	percent = 400
	lasts   = 250 * time.Millisecond
)

func init() {
	usual := debug.SetGCPercent(percent)
	time.AfterFunc(lasts, func() { debug.SetGCPercent(usual) })
}
