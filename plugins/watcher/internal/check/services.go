package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	// acceptAfter is how long a stopped service or a new port is news.
	acceptAfter     = show.Day
	maxRestartsKept = 50
)

func (r round) units(context.Context) ([]alarm.Condition, error) {
	units, err := r.Units()
	if err != nil {
		return nil, err
	}
	var conditions []alarm.Condition
	lastRunning := map[string]time.Time{}
	for _, unit := range units {
		at, expected := r.state.Units[unit.Name]
		if unit.Detail == "running" {
			at, expected = r.Now, true
		}
		c := alarm.Condition{
			Kind: "unit", Subject: unit.Name, Level: sdk.Critical, ClearAfter: settle,
			Detail: "Its log: journalctl -u " + unit.Name, Over: unit.Name + " is no longer down",
		}
		switch {
		case unit.State == "failed":
			if c.Title = unit.Name + " has failed"; !expected {
				c.Level = sdk.Warning
			}
		case unit.Detail == "auto-restart":
			c.Title, c.FireAfter = unit.Name+" keeps restarting", settle
		case unit.State == "inactive" && unit.Enabled && !unit.Triggered && expected:
			c.Title, c.FireAfter = unit.Name+" has stopped", settle
			c.Detail = "It was running, and is enabled at boot. " + c.Detail
			expected = !r.accept(&c, at, unit.Name+" is still stopped")
		}
		if c.Title != "" {
			conditions = append(conditions, c)
		}
		if expected {
			lastRunning[unit.Name] = at
		}
	}
	r.state.Units = lastRunning
	return conditions, nil
}

// accept ends an alert about a change that has stood for a day. It never ends
// one untold, as it might after Pipe itself was down for that long.
func (r round) accept(c *alarm.Condition, since time.Time, fact string) bool {
	a := r.state.Board.Alarms[c.Key()]
	told := a != nil && a.Told != "" && r.Now.Sub(a.Since) >= acceptAfter
	if c.Accepted = told || r.Settings.Ignores(c.Key()) && r.Now.Sub(since) >= acceptAfter; c.Accepted {
		c.Over = fact + " after a day, so Pipe takes that as intended"
	}
	return c.Accepted
}

type containerMemory struct {
	ID string
	// Running is when it last ran, and zero once it is not expected to.
	Running  time.Time `json:",omitzero"`
	Restarts int       `json:",omitempty"`
	// Restarted has the times of the last day's restarts.
	Restarted []time.Time `json:",omitempty"`
}

func (r round) containers(context.Context) ([]alarm.Condition, error) {
	containers, err := r.Containers()
	if err != nil {
		return nil, err
	}
	if host, err := r.Host(); err == nil && !host.Docker && len(r.state.Containers) > 0 && r.Now.Sub(r.state.Ran["containers"]) < acceptAfter {
		return nil, errors.New("Docker's socket has gone; is Docker running?")
	}
	var conditions []alarm.Condition
	memories := map[string]containerMemory{}
	for _, container := range containers {
		memory := r.state.Containers[container.Name]
		restarts := memory.observe(container, r.Now)
		c := alarm.Condition{
			Kind: "container", Subject: container.Name, Level: sdk.Critical, ClearAfter: settle,
			Detail: describeExit(container), Over: "Container " + container.Name + " is no longer in trouble",
		}
		switch stopped := container.State == "exited" || container.State == "dead"; {
		case container.State == "restarting" || restarts > 1:
			c.Title = "Container " + container.Name + " keeps restarting"
		case stopped && !memory.Running.IsZero() && !container.OneOff:
			c.Title = "Container " + container.Name + " has stopped"
			if r.accept(&c, memory.Running, "Container "+container.Name+" is still stopped") {
				memory.Running = time.Time{}
			}
		case !stopped && container.Health == "unhealthy":
			c.Title, c.Level = "Container "+container.Name+" is unhealthy", sdk.Warning
			c.Detail = "It runs " + container.Image + ", and its health check fails."
		}
		if c.Title != "" {
			conditions = append(conditions, c)
		}
		memories[container.Name] = memory
	}
	r.state.Containers = memories
	return conditions, nil
}

// observe returns how often the container has restarted since the last round.
func (m *containerMemory) observe(container server.Container, now time.Time) (restarts int) {
	if m.ID == container.ID {
		restarts = max(container.Restarts-m.Restarts, 0)
	}
	m.ID, m.Restarts = container.ID, container.Restarts
	if container.State == "running" || container.State == "restarting" {
		m.Running = now
	}
	m.Restarted = slices.DeleteFunc(m.Restarted, func(at time.Time) bool { return now.Sub(at) > show.Day })
	m.Restarted = append(m.Restarted, slices.Repeat([]time.Time{now}, min(restarts, maxRestartsKept))...)
	m.Restarted = m.Restarted[max(len(m.Restarted)-maxRestartsKept, 0):]
	return restarts
}

func describeExit(container server.Container) string {
	switch {
	case container.OOMKilled:
		return "It runs " + container.Image + ", and was killed for lack of memory."
	case container.State == "running":
		return fmt.Sprintf("It runs %s, and has restarted %s.", container.Image, show.Count(container.Restarts, "time"))
	default:
		return fmt.Sprintf("It runs %s, and last exited with code %d.", container.Image, container.ExitCode)
	}
}
