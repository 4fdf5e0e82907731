// Package check decides what is wrong with the server. It is deterministic,
// only reads, and never asks a model.
package check

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/internal/statefile"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
)

const (
	// recheck is how soon a slow check that has found trouble runs again.
	recheck = 5 * time.Minute
	// settle is how many rounds running it takes to believe that something
	// which can flap has gone down, or is back.
	settle    = 2
	maxUnsent = 200
)

// State is all that the watcher remembers between rounds, apart from history.
// Its size follows the server's, not the time for which it has been watched.
type State struct {
	Board alarm.Board
	// Ran has the time at which each check last succeeded.
	Ran       map[string]time.Time
	LastRound time.Time
	// Unsent alerts were refused by the core, and are offered again.
	Unsent []sdk.Alert

	Units      map[string]time.Time
	Containers map[string]containerMemory
	Ports      map[string]portMemory
	Guarded    history.Facts
	HiddenKeys []string
	Logins     map[string]time.Time
	LastLogin  time.Time
	Reclaimed  time.Time
}

func statePath(call *sdk.Call) string { return filepath.Join(call.StateDir, "state.json") }

// LoadState returns the state as the last round left it.
func LoadState(call *sdk.Call) (State, error) { return statefile.Load[State](statePath(call)) }

type round struct {
	*Survey
	state *State
}

type check struct {
	// name is its key in "check:NAME", and covers what it is called in a sentence.
	name, covers string
	slow         bool
	run          func(r round, ctx context.Context) ([]alarm.Condition, error)
}

func checks() []check {
	return []check{
		{"resources", "disks, memory and load", false, round.resources},
		{"units", "services", false, round.units},
		{"containers", "containers", false, round.containers},
		{"ports", "ports", false, round.ports},
		{"accounts", "accounts and SSH keys", false, round.accounts},
		{"setuid", "setuid programs", false, round.setuid},
		{"configs", "access settings", false, round.configs},
		{"logins", "SSH log-ins", false, round.logins},
		{"metrics", "trends", false, round.recordMetrics},
		{"sites", "sites and certificates", true, round.sites},
		{"backups", "backups", true, round.backups},
		{"changes", "changes", true, round.recordSnapshot},
		{"suggestions", "what is coming", true, round.suggestions},
	}
}

// Round runs the checks that are due, sends what is new and saves the state.
func Round(ctx context.Context, survey *Survey) error {
	state, lost := LoadState(survey.Call)
	if state.Ran == nil {
		state.Ran = map[string]time.Time{}
	}
	r := round{Survey: survey, state: &state}
	r.update("itself", r.ownTroubles(lost))
	for _, c := range checks() {
		if !r.due(c) {
			continue
		}
		conditions, err := c.run(r, ctx)
		if ctx.Err() != nil {
			// Pipe is stopping, which says nothing about the server.
			break
		}
		if err != nil {
			r.update("check:"+c.name, []alarm.Condition{cannotRun(c, err)})
		} else {
			state.Ran[c.name] = r.Now
			r.update("check:"+c.name, nil)
			r.update(c.name, conditions)
		}
		if len(state.Unsent) > 0 {
			// A slow check must not hold back what is already known. A failure is retried below.
			_ = r.publish(ctx)
		}
	}
	return r.publish(ctx)
}

// publish sends before it saves: an alert repeated after a crash is better than one lost.
func (r round) publish(ctx context.Context) error {
	r.state.LastRound = r.Now
	return errors.Join(r.send(ctx), statefile.Save(statePath(r.Call), r.state))
}

func (r round) due(c check) bool {
	wait := time.Duration(r.Settings.SlowInterval)
	open, unconfirmed := r.state.Board.Watching(c.name)
	if open {
		wait = min(wait, recheck)
	}
	// A clock that was set back must not suspend the check.
	return !c.slow || unconfirmed || r.Now.Sub(r.state.Ran[c.name]).Abs() >= wait
}

func (r round) update(check string, conditions []alarm.Condition) {
	for i, c := range conditions {
		if r.Settings.Ignores(c.Key()) {
			conditions[i] = alarm.Condition{Kind: c.Kind, Subject: c.Subject, Accepted: true, Over: c.Key() + " is ignored from now on"}
		}
	}
	r.state.Unsent = append(r.state.Unsent, r.state.Board.Update(check, conditions, r.Now)...)
}

func (r round) send(ctx context.Context) error {
	for len(r.state.Unsent) > 0 {
		if err := r.Call.Alert(ctx, r.state.Unsent[0]); err != nil {
			r.state.Unsent = r.state.Unsent[max(len(r.state.Unsent)-maxUnsent, 0):]
			return err
		}
		r.state.Unsent = r.state.Unsent[1:]
	}
	return nil
}

func cannotRun(c check, err error) alarm.Condition {
	return alarm.Condition{
		Kind: "check", Subject: c.name, Level: sdk.Warning, FireAfter: settle,
		Title: "Pipe cannot watch " + c.covers, Detail: "The reason: " + show.Why(err) + ".",
		Over: "Pipe watches " + c.covers + " again",
	}
}

func (r round) ownTroubles(lost error) []alarm.Condition {
	var troubles []alarm.Condition
	if r.SettingsErr != nil {
		troubles = append(troubles, alarm.Condition{
			Kind: "check", Subject: "settings", Level: sdk.Warning, Over: "The watcher's settings are in use again",
			Title: "The watcher is using its defaults", Detail: r.SettingsErr.Error() + ". Correct the config and restart Pipe.",
		})
	}
	if lost != nil {
		troubles = append(troubles, alarm.Condition{
			Kind: "check", Subject: "state", Level: sdk.Warning, Event: true, Title: "The watcher lost its memory",
			Detail: "It takes today's ports, accounts and keys as normal; /changes still has their history. The cause: " + lost.Error() + ".",
		})
	}
	return troubles
}
