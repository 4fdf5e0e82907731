package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	week = 7 * show.Day
	// Space is worth freeing from this size, and from this share of the disk.
	worthFreeing      = 3 << 30
	worthFreeingShare = 10
	rebootPatience    = 3 * show.Day
	// Memory is suspected of leaking when it has risen so far in a day, to such a level.
	leakRise, leakLevel = 15, 75
)

// suggestions are about what is not wrong yet.
func (r round) suggestions(ctx context.Context) ([]alarm.Condition, error) {
	host, hostErr := r.Host()
	reboot, rebootErr := server.QueryReboot.Ask(ctx, r.Call)
	samples, historyErr := r.History.Samples(r.Now.Add(-history.ForecastWindow), r.Now)
	if err := errors.Join(hostErr, rebootErr, historyErr); err != nil {
		return nil, err
	}
	suggestions := slices.Concat(r.forecasts(host, samples), r.memoryGrowth(host, samples), r.restarts(), r.space(ctx, host))
	if waited := r.Now.Sub(reboot.Since); !reboot.Since.IsZero() && waited >= rebootPatience {
		suggestions = append(suggestions, alarm.Condition{
			Kind: "reboot", Subject: "host", Cooldown: week,
			Title: "A reboot has been due for " + show.Span(waited), Detail: "Updates that are installed take effect only after it.",
		})
	}
	for i, s := range suggestions {
		suggestions[i].Event, suggestions[i].Level, suggestions[i].Cooldown = true, cmp.Or(s.Level, sdk.Info), cmp.Or(s.Cooldown, show.Day)
	}
	return suggestions, nil
}

func (r round) forecasts(host server.Host, samples []history.Sample) []alarm.Condition {
	var forecasts []alarm.Condition
	for _, disk := range host.Disks {
		forecast, filling := history.Forecast(samples, disk.Mount)
		if !filling || forecast.Full > days(r.Settings.ForecastDays) {
			continue
		}
		c := alarm.Condition{
			Kind: "forecast", Subject: disk.Mount, Title: "Disk " + disk.Mount + " will be full in about " + show.Span(forecast.Full),
			Detail: fmt.Sprintf("It is at %s and gains %.1f points a day.", show.Usage(disk.Space), forecast.PerDay),
		}
		if forecast.Full <= days(r.Settings.ForecastWarningDays) {
			c.Level = sdk.Warning
		}
		forecasts = append(forecasts, c)
	}
	return forecasts
}

func (r round) memoryGrowth(host server.Host, samples []history.Sample) []alarm.Condition {
	i := slices.IndexFunc(samples, func(s history.Sample) bool { return r.Now.Sub(s.At) <= show.Day })
	// The climb after a boot is no leak.
	if i < 0 || r.Now.Sub(samples[i].At) < show.Day-2*time.Hour || host.BootedAt.After(samples[i].At.Add(-time.Hour)) {
		return nil
	}
	before, now := samples[i].Memory, host.Memory.Percent()
	if now < leakLevel || now-before < leakRise {
		return nil
	}
	return []alarm.Condition{{
		Kind: "growth", Subject: "memory", Detail: "Something may be leaking.",
		Title: fmt.Sprintf("Memory use rose from %s to %s in a day", show.Percent(before), show.Percent(now)),
	}}
}

func (r round) restarts() []alarm.Condition {
	var restless []alarm.Condition
	for _, name := range slices.Sorted(maps.Keys(r.state.Containers)) {
		n := len(r.state.Containers[name].Restarted)
		if n >= r.Settings.RestartsPerDay && r.state.Board.Alarms["container:"+name] == nil {
			restless = append(restless, alarm.Condition{
				Kind: "restarts", Subject: name, Detail: "Its log should say why: docker logs " + name,
				Title: fmt.Sprintf("Container %s restarted %s in a day", name, show.Count(n, "time")),
			})
		}
	}
	return restless
}

// space asks once a day, because Docker works hard to answer.
func (r round) space(ctx context.Context, host server.Host) []alarm.Condition {
	if r.Now.Sub(r.state.Reclaimed).Abs() < show.Day || len(host.Disks) == 0 {
		return nil
	}
	r.state.Reclaimed = r.Now
	// Whatever keeps this from being measured also stops the containers check, which says so.
	spaces, _ := server.QueryReclaimable.Ask(ctx, r.Call)
	var total uint64
	var parts []string
	for _, space := range spaces {
		if total += space.Bytes; space.Bytes > 0 {
			parts = append(parts, show.Bytes(space.Bytes)+" of "+space.What)
		}
	}
	if total < max(worthFreeing, host.Disks[0].Space.Total*worthFreeingShare/100) {
		return nil
	}
	return []alarm.Condition{{
		Kind: "space", Subject: "host", Cooldown: week,
		Title: show.Bytes(total) + " of disk space can be freed", Detail: "There is " + show.List(parts, 5) + ".",
	}}
}
