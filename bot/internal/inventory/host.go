package inventory

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// Host returns the machine's vital signs.
func (inv *Inventory) Host(ctx context.Context) (server.Host, error) {
	f := inv.files
	host := server.Host{
		Name:    cmp.Or(f.text("/etc/hostname"), f.text("/proc/sys/kernel/hostname")),
		OS:      cmp.Or(inv.osRelease()["PRETTY_NAME"], "Linux"),
		Kernel:  f.text("/proc/sys/kernel/osrelease"),
		BootID:  f.text("/proc/sys/kernel/random/boot_id"),
		Systemd: inv.hasSystemd(),
		Docker:  inv.hasEngine(),
	}
	stat, err := readKernelStat(f)
	if err != nil {
		return host, fmt.Errorf("the machine's statistics come from Linux's /proc, which cannot be read: %w", err)
	}
	host.Cores, host.BootedAt = stat.cores, stat.bootedAt
	host.CPU = inv.cpu.percent(ctx, f, stat)
	if _, err := fmt.Sscan(f.text("/proc/loadavg"), &host.Load[0], &host.Load[1], &host.Load[2]); err != nil {
		return host, fmt.Errorf("read /proc/loadavg: %w", err)
	}
	if host.Memory, host.Swap, err = readMemory(f); err != nil {
		return host, err
	}
	host.Disks, err = inv.disks()
	return host, err
}

func (inv *Inventory) osRelease() map[string]string {
	return assignments(cmp.Or(inv.files.text("/etc/os-release"), inv.files.text("/usr/lib/os-release")))
}

func readMemory(f files) (memory, swap server.Usage, err error) {
	text, err := f.read("/proc/meminfo")
	size := map[string]uint64{}
	for fields := range records(text) {
		if len(fields) > 1 {
			size[strings.TrimSuffix(fields[0], ":")] = number(fields[1]) << 10
		}
	}
	usage := func(total, free string) server.Usage {
		return server.Usage{Total: size[total], Used: size[total] - min(size[free], size[total])}
	}
	return usage("MemTotal", "MemAvailable"), usage("SwapTotal", "SwapFree"), err
}

// kernelStat is /proc/stat. Times are in clock ticks.
type kernelStat struct {
	busy, total uint64
	cores       int
	bootedAt    time.Time
}

func readKernelStat(f files) (kernelStat, error) {
	var stat kernelStat
	text, err := f.read("/proc/stat")
	for fields := range records(text) {
		switch {
		case fields[0] == "cpu" && len(fields) > 8:
			// Later columns count guests, which the first two already include.
			for _, field := range fields[1:9] {
				stat.total += number(field)
			}
			idle, waiting := number(fields[4]), number(fields[5])
			stat.busy = stat.total - idle - waiting
		case strings.HasPrefix(fields[0], "cpu"):
			stat.cores++
		case fields[0] == "btime" && len(fields) > 1:
			stat.bootedAt = time.Unix(int64(number(fields[1])), 0).UTC()
		}
	}
	return stat, err
}

// A CPU share is measured since the previous question if that was between
// these two ago, and otherwise over the shorter.
const (
	shortestCPUSample = 100 * time.Millisecond
	longestCPUSample  = 150 * time.Second
)

type cpuMeter struct {
	mu    sync.Mutex
	last  kernelStat
	at    time.Time
	share float64
}

func (m *cpuMeter) percent(ctx context.Context, f files, now kernelStat) float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch age := time.Since(m.at); {
	case age < shortestCPUSample:
		return m.share
	case age > longestCPUSample:
		m.last = now
		pause(ctx, shortestCPUSample)
		now, _ = readKernelStat(f)
	}
	if now.total > m.last.total && now.busy >= m.last.busy {
		m.share = server.Usage{Used: now.busy - m.last.busy, Total: now.total - m.last.total}.Percent()
	}
	m.last, m.at = now, time.Now()
	return m.share
}

// number parses a counter that the kernel wrote; anything else counts as 0.
func number(text string) uint64 {
	n, _ := strconv.ParseUint(text, 10, 64)
	return n
}
