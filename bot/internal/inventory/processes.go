package inventory

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	topProcesses  = 5
	processSample = 250 * time.Millisecond
	ticksPerSec   = 100
)

type processStat struct {
	name         string
	ticks, pages uint64
}

// Processes returns the busiest processes, and the largest, busiest first.
func (inv *Inventory) Processes(ctx context.Context) ([]server.Process, error) {
	started, before := time.Now(), inv.processStats()
	if len(before) == 0 {
		return nil, errors.New("no process is visible in /proc")
	}
	pause(ctx, processSample)
	elapsed := time.Since(started).Seconds()
	var all []server.Process
	for pid, stat := range inv.processStats() {
		ticks := stat.ticks - min(before[pid].ticks, stat.ticks)
		all = append(all, server.Process{
			PID: pid, Name: stat.name,
			CPU:    100 * float64(ticks) / ticksPerSec / elapsed,
			Memory: stat.pages * uint64(os.Getpagesize()),
		})
	}
	larger := func(a, b server.Process) int { return cmp.Compare(b.Memory, a.Memory) }
	slices.SortFunc(all, func(a, b server.Process) int { return cmp.Or(cmp.Compare(b.CPU, a.CPU), larger(a, b)) })
	slices.SortFunc(all[min(topProcesses, len(all)):], larger)
	return all[:min(2*topProcesses, len(all))], nil
}

func (inv *Inventory) pids() []int {
	var pids []int
	for _, entry := range inv.files.list("/proc") {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func (inv *Inventory) processStats() map[int]processStat {
	stats := map[int]processStat{}
	for _, pid := range inv.pids() {
		// The name is in brackets and may itself hold brackets and spaces.
		text := inv.files.text(procDir(pid) + "/stat")
		start, end := strings.IndexByte(text, '('), strings.LastIndexByte(text, ')')
		if start < 0 || end < start {
			continue
		}
		if fields := strings.Fields(text[end+1:]); len(fields) > 21 {
			stats[pid] = processStat{name: text[start+1 : end], ticks: number(fields[11]) + number(fields[12]), pages: number(fields[21])}
		}
	}
	return stats
}
