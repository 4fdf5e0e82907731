package pluginhost

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

const (
	// lookAgain is how soon the jobs of a newly added plugin are noticed.
	lookAgain = 15 * time.Second
	// settleTime keeps jobs out of the daemon's start, unless their interval is shorter.
	settleTime = time.Minute
	// catchUp is how late a daily job may still run after Pipe was down.
	catchUp = time.Hour
)

type jobKey struct{ plugin, job string }

type jobState struct {
	// lastRun is zero if the job has never run; seen is when this daemon first saw it.
	lastRun, seen time.Time
	running       bool
}

type scheduler struct {
	host    *Host
	session func(via string) action.Session
	jobs    map[jobKey]*jobState
	rounds  sync.WaitGroup
	done    chan *jobState
}

// Run fills the manifest cache and runs periodic jobs until ctx ends. Each
// round gets a fresh background session, named as in "plugin:watcher".
func (h *Host) Run(ctx context.Context, session func(via string) action.Session) {
	s := &scheduler{host: h, session: session, jobs: map[jobKey]*jobState{}, done: make(chan *jobState)}
	defer s.rounds.Wait()
	if err := s.load(ctx); err != nil {
		h.config.Log.Error("cannot read when plugins' jobs last ran", "error", err)
	}
	for _, p := range h.usable(ctx) {
		for _, fault := range p.settingsFaults() {
			h.config.Log.Warn(fault)
		}
	}
	for {
		select {
		case <-time.After(s.startDue(ctx)):
		case state := <-s.done:
			state.running = false
		case <-ctx.Done():
			return
		}
	}
}

func (s *scheduler) load(ctx context.Context) error {
	return s.host.config.DB.Rows(ctx, func(rows *sql.Rows) error {
		var key jobKey
		var lastRun int64
		if err := rows.Scan(&key.plugin, &key.job, &lastRun); err != nil {
			return err
		}
		s.jobs[key] = &jobState{lastRun: time.UnixMilli(lastRun), seen: time.Now()}
		return nil
	}, `SELECT plugin, job, last_run FROM plugin_jobs`)
}

// startDue starts the rounds that are due, and returns how long to wait.
func (s *scheduler) startDue(ctx context.Context) time.Duration {
	wait := lookAgain
	for _, p := range s.host.usable(ctx) {
		for _, job := range p.manifest.GetJobs() {
			key, now := jobKey{p.name, job.GetName()}, time.Now()
			if s.jobs[key] == nil {
				s.jobs[key] = &jobState{seen: now}
			}
			state := s.jobs[key]
			schedule, _ := p.schedule(job) // Run has logged any fault.
			due, scheduled := state.next(schedule, now.In(s.host.config.Location))
			switch {
			case !scheduled || state.running:
			case due.After(now):
				wait = min(wait, due.Sub(now))
			default:
				state.running, state.lastRun = true, now
				s.rounds.Go(func() {
					s.round(ctx, p, key, now)
					select {
					case s.done <- state:
					case <-ctx.Done():
					}
				})
			}
		}
	}
	return wait
}

func (s *scheduler) round(ctx context.Context, p *plugin, key jobKey, began time.Time) {
	config := s.host.config
	// Recorded first, so that a round that brings Pipe down is not repeated at every start.
	if _, err := config.DB.Exec(ctx, `INSERT OR REPLACE INTO plugin_jobs VALUES (?, ?, ?)`, key.plugin, key.job, began.UnixMilli()); err != nil {
		config.Log.Warn("cannot record a job's round", "plugin", key.plugin, "job", key.job, "error", err)
	}
	from := action.Call{Session: s.session("plugin:" + p.name)}
	_, _, err := s.host.call(ctx, p, &wire.Start{Kind: wire.Start_KIND_JOB, Name: key.job}, from)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		config.Log.Warn("a plugin's job failed", "plugin", key.plugin, "job", key.job, "error", err)
	}
	s.host.noteRound(key, err)
}

func (h *Host) noteRound(key jobKey, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rounds[key] = err
}

// next returns when the job is due, which may be past. Daily times are in now's zone.
func (j *jobState) next(schedule wire.Schedule, now time.Time) (due time.Time, scheduled bool) {
	lastRun := j.lastRun
	if lastRun.After(now) {
		lastRun = time.Time{} // The clock has been set back.
	}
	if !schedule.Daily {
		return later(lastRun.Add(schedule.Every), j.seen.Add(min(schedule.Every, settleTime))), schedule.Every > 0
	}
	if lastRun.IsZero() {
		lastRun = j.seen
	}
	after := later(lastRun, now.Add(-catchUp)).In(now.Location())
	for day := after.Day(); ; day++ {
		if due = time.Date(after.Year(), after.Month(), day, schedule.Hour, schedule.Minute, 0, 0, now.Location()); due.After(after) {
			return due, true
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
