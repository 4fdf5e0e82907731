package schedule

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
)

// status is how a routine's run ended.
type status string

const (
	running     status = "running"
	fine        status = "ok"
	problem     status = "problem"
	interrupted status = "interrupted"
	ownerless   status = "skipped, as its owner has no access"
)

const maxReport = 6_000

const (
	taskRole    = `An admin scheduled this task earlier. Report to them in at most ten short lines of plain text, in the language of the task, the finding first.`
	routineRole = taskRole + `
End with a line of its own: "STATUS: OK" if you checked everything and all is well, and otherwise "STATUS: PROBLEM".`
)

// run is the latest run of a routine.
type run struct {
	claimed, started time.Time
	status           status
	report           string
}

func (s *Scheduler) lastRuns(ctx context.Context) (map[string]run, error) {
	runs := map[string]run{}
	return runs, s.DB.Rows(ctx, func(rows *sql.Rows) error {
		var name string
		var claimed, started int64
		var r run
		err := rows.Scan(&name, &claimed, &started, &r.status, &r.report)
		r.claimed, r.started = time.Unix(claimed, 0), time.Unix(started, 0).In(s.Location)
		runs[name] = r
		return err
	}, `SELECT name, claimed, started, status, report FROM routine_runs`)
}

// due returns the first time that the routine has not been run for, or zero.
// However many times it has missed, it makes up for them with one run.
func (r routine) due(last run, now time.Time) time.Time {
	if r.broken != nil || r.Paused {
		return time.Time{}
	}
	since := time.Unix(0, 0)
	for _, t := range []time.Time{r.changed, last.claimed} {
		// A time from a clock that was far ahead must not stop the routine until then.
		if t.After(since) && t.Sub(now) < 48*time.Hour {
			since = t
		}
	}
	return r.timetable.next(since)
}

func (s *Scheduler) fireRoutines(ctx context.Context, now time.Time) error {
	all, err := s.routines()
	if err != nil {
		return err
	}
	runs, err := s.lastRuns(ctx)
	if err != nil {
		return err
	}
	for name := range runs {
		if !slices.ContainsFunc(all, func(r routine) bool { return r.name == name }) {
			_, forgotten := s.DB.Exec(ctx, `DELETE FROM routine_runs WHERE name = ?`, name)
			err = errors.Join(err, forgotten)
		}
	}
	due := func(r routine) time.Time { return r.due(runs[r.name], now) }
	all = slices.DeleteFunc(all, func(r routine) bool { return due(r).IsZero() || due(r).After(now) })
	// The longest overdue go first, so that frequent routines cannot starve the others.
	slices.SortStableFunc(all, func(a, b routine) int { return due(a).Compare(due(b)) })
	for _, r := range all {
		err = errors.Join(err, s.start(
			func() (bool, error) { return s.claim(ctx, r.name, now) },
			func() { s.runUnattended(ctx, r, runs[r.name].status) },
		))
	}
	return err
}

// claim marks a routine as running, unless it is, and takes its times up to the given one.
func (s *Scheduler) claim(ctx context.Context, name string, upTo time.Time) (bool, error) {
	if _, busy := s.running.LoadOrStore(name, true); busy {
		return false, nil
	}
	err := ctx.Err()
	if err == nil {
		_, err = s.DB.ExecDurably(ctx, `INSERT INTO routine_runs (name, claimed, started, status) VALUES (?1, max(?2, 0), ?3, ?4)
			ON CONFLICT (name) DO UPDATE SET claimed = iif(?2 > 0, ?2, claimed), started = ?3, status = ?4`,
			name, upTo.Unix(), time.Now().Unix(), running)
	}
	if err != nil {
		s.running.Delete(name)
	}
	return err == nil, err
}

// release records the result of a claimed run.
func (s *Scheduler) release(ctx context.Context, name string, result run) {
	defer s.running.Delete(name)
	if _, err := s.DB.Exec(ctx, `UPDATE routine_runs SET status = ?, report = ? WHERE name = ?`, result.status, result.report, name); err != nil {
		s.Log.Error("cannot record a routine's result", "routine", name, "error", err)
	}
}

func (s *Scheduler) runUnattended(ctx context.Context, r routine, before status) {
	session := s.Session(r.Owner)
	if session.Actor().Role == "" {
		s.release(ctx, r.name, run{status: ownerless})
		return
	}
	result := s.perform(ctx, session, r)
	if ctx.Err() != nil {
		return // The next start reports it as interrupted.
	}
	s.release(ctx, r.name, result)
	switch {
	case result.status == problem:
		s.tell(ctx, r.Owner, "⚠ Routine "+r.name+": problem", result.report, fixButton(r.name))
	case before == problem:
		s.tell(ctx, r.Owner, "✓ Routine "+r.name+": ok again", result.report)
	case r.Notify == notifyAlways:
		s.tell(ctx, r.Owner, "✓ Routine "+r.name+": ok", result.report)
	}
}

func fixButton(name string) action.Button {
	return action.Button{Label: "Fix it", Command: "routine_fix " + name}
}

// perform counts anything but a finished report that says OK as a problem.
func (s *Scheduler) perform(ctx context.Context, session action.Session, r routine) run {
	report, err := s.Work(ctx, session, r.Target, agent.Job{Name: "routine:" + r.name, System: routineRole, Task: r.Task})
	result := run{status: problem}
	var stated status
	switch stated, report.Text = cutStatus(report.Text); {
	case err != nil || report.Incomplete:
	case stated == "":
		report.Text += "\n\nThe report gives no status, which counts as a problem."
	default:
		result.status = stated
	}
	result.report = s.describe(r.Target, report, err)
	return result
}

// cutStatus takes the status lines out of a report. They mean fine only if all say so.
func cutStatus(report string) (stated status, rest string) {
	for line := range strings.Lines(report) {
		label, value, _ := strings.Cut(strings.ToUpper(line), ":")
		switch notLetter := func(r rune) bool { return !unicode.IsLetter(r) }; {
		case strings.TrimFunc(label, notLetter) != "STATUS":
			rest += line
		case strings.TrimFunc(value, notLetter) == "OK":
			stated = cmp.Or(stated, fine)
		case strings.TrimFunc(value, notLetter) == "PROBLEM":
			stated = problem
		default:
			stated, rest = problem, rest+line
		}
	}
	return stated, strings.TrimSpace(rest)
}

// describe puts a worker's result into redacted words for a person.
func (s *Scheduler) describe(target string, report agent.Report, err error) string {
	text := cmp.Or(strings.TrimSpace(report.Text), "Nothing to report.")
	if err != nil {
		text = "It could not run. " + err.Error()
	}
	if target != "" {
		text = "On " + target + ":\n" + text
	}
	if len(report.Proposals) > 0 {
		text += "\n\nProposed, and not run:\n" + strings.Join(report.Proposals, "\n")
	}
	return action.Clip(s.Redact(text), maxReport)
}

// recoverRoutines reports the runs that the last process did not finish.
func (s *Scheduler) recoverRoutines(ctx context.Context) error {
	runs, err := s.lastRuns(ctx)
	for name, last := range runs {
		if _, ours := s.running.Load(name); ours || last.status != running {
			continue
		}
		s.release(ctx, name, run{status: interrupted})
		if r, err := s.routine(name); err == nil {
			s.tell(ctx, r.Owner, "⚠ Routine "+name+": interrupted", fmt.Sprintf("Pipe stopped during the run of %s and has not repeated it.", stamp(last.started)),
				action.Button{Label: "Run now", Command: "routines run " + name})
		}
	}
	return err
}
