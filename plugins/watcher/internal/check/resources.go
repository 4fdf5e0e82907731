package check

import (
	"context"
	"fmt"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// loadRelief is the share of its limit below which the load is normal again.
const loadRelief = 0.8

func (r round) resources(context.Context) ([]alarm.Condition, error) {
	host, err := r.Host()
	return Resources(host, r.Settings), err
}

// Resources judges disks, memory and load.
func Resources(host server.Host, s Settings) []alarm.Condition {
	var conditions []alarm.Condition
	// A value between relief and limit keeps an open alert open.
	gauge := func(value, limit, relief float64, c alarm.Condition) {
		if value >= limit || value > relief {
			c.Fading = value < limit
			conditions = append(conditions, c)
		}
	}
	filling := func(usage server.Usage, c alarm.Condition) {
		if c.Level = sdk.Warning; usage.Percent() >= s.DiskCritical {
			c.Level = sdk.Critical
		}
		limit := min(s.DiskWarning, s.DiskCritical)
		gauge(usage.Percent(), limit, max(limit-s.Hysteresis, 0), c)
	}
	for _, disk := range host.Disks {
		filling(disk.Space, alarm.Condition{
			Kind: "disk", Subject: disk.Mount, Over: "Disk " + disk.Mount + " has room again",
			Title:  fmt.Sprintf("Disk %s is %s full", disk.Mount, show.Percent(disk.Space.Percent())),
			Detail: fmt.Sprintf("%s of %s is left.", show.Bytes(disk.Space.Total-disk.Space.Used), show.Bytes(disk.Space.Total)),
		})
		filling(disk.Inodes, alarm.Condition{
			Kind: "inodes", Subject: disk.Mount, Over: "Disk " + disk.Mount + " has inodes again",
			Title:  fmt.Sprintf("Disk %s has used %s of its inodes", disk.Mount, show.Percent(disk.Inodes.Percent())),
			Detail: fmt.Sprintf("Only %d more files fit, however much space is free.", disk.Inodes.Total-disk.Inodes.Used),
		})
	}
	gauge(host.Memory.Percent(), s.MemoryWarning, s.MemoryWarning-s.Hysteresis, alarm.Condition{
		Kind: "memory", Subject: "host", Level: sdk.Warning, Over: "Memory is back to normal",
		Title:  "Memory is " + show.Percent(host.Memory.Percent()) + " used",
		Detail: fmt.Sprintf("%s of %s is available.", show.Bytes(host.Memory.Total-host.Memory.Used), show.Bytes(host.Memory.Total)),
	})
	limit := s.LoadPerCore * float64(max(host.Cores, 1))
	gauge(host.Load[1], limit, limit*loadRelief, alarm.Condition{
		Kind: "load", Subject: "host", Level: sdk.Warning, Over: "The load is back to normal",
		Title:  fmt.Sprintf("The load is %.1f on %s", host.Load[1], show.Count(host.Cores, "core")),
		Detail: fmt.Sprintf("That is the average of 5 minutes; the last minute's is %.1f, and the CPU is %s busy.", host.Load[0], show.Percent(host.CPU)),
	})
	return conditions
}

func (r round) recordMetrics(context.Context) ([]alarm.Condition, error) {
	host, err := r.Host()
	if err != nil {
		return nil, nil // The resources check has said so.
	}
	return nil, r.History.Record(history.SampleOf(host, r.Now))
}
