//go:build linux

package sandbox

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkRead compares scripts of one and of eleven programs with bash. The
// differences give the cost of a script and of each program.
func BenchmarkRead(b *testing.B) {
	w := newWorld(b)
	for _, programs := range []int{1, 11} {
		script := strings.Repeat("cat a.txt; ", programs) + ":"
		b.Run(fmt.Sprint("bash/", programs), func(b *testing.B) { measure(b, func() { w.bash(script) }) })
		b.Run(fmt.Sprint("sandbox/", programs), func(b *testing.B) { measure(b, func() { must(b, w.run(script).err) }) })
	}
}

// measure also reports processor time, children's included, which holds up
// better on a busy machine.
func measure(b *testing.B, work func()) {
	used := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			must(b, syscall.Getrusage(who, &usage))
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	before := used()
	for b.Loop() {
		work()
	}
	b.ReportMetric((used()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}
