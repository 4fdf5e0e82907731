package schedule

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
)

const (
	maxReminders = 50
	lateAfter    = 2 * time.Minute
)

// reminder fires once: it repeats its text, or has a worker do it as a task.
type reminder struct {
	Owner  action.Conversation `json:"owner"`
	Text   string              `json:"text"`
	IsTask bool                `json:"is_task,omitempty"`
	Target string              `json:"target,omitempty"`

	id      int64
	due     time.Time
	started bool
}

// reminders lists them all, the earliest first.
func (s *Scheduler) reminders(ctx context.Context) ([]reminder, error) {
	var all []reminder
	err := s.DB.Rows(ctx, func(rows *sql.Rows) error {
		var r reminder
		var due int64
		var content []byte
		if err := rows.Scan(&r.id, &due, &r.started, &content); err != nil {
			return err
		}
		r.due = time.Unix(due, 0).In(s.Location)
		err := json.Unmarshal(content, &r)
		all = append(all, r)
		return err
	}, `SELECT id, due, started, content FROM reminders ORDER BY due, id`)
	return all, err
}

func (s *Scheduler) store(ctx context.Context, r reminder) (id int64, err error) {
	content, err := json.Marshal(r)
	if err != nil {
		return 0, err
	}
	// Rounded up, so that it is never early.
	err = s.DB.Row(ctx, `INSERT INTO reminders (due, content) SELECT ?, ? WHERE (SELECT count(*) FROM reminders) < ? RETURNING id`,
		r.due.Add(time.Second-1).Unix(), content, maxReminders).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, fmt.Errorf("Pipe keeps at most %d reminders. Cancel one first.", maxReminders)
	}
	s.lookAgain()
	return id, err
}

// drop deletes a reminder and reports whether it was still there.
func (s *Scheduler) drop(ctx context.Context, r reminder) (bool, error) {
	deleted, err := s.DB.ExecDurably(ctx, `DELETE FROM reminders WHERE id = ? AND started = ?`, r.id, r.started)
	return deleted > 0, err
}

// fireReminders fires those that are due, and returns when the next one is.
func (s *Scheduler) fireReminders(ctx context.Context, now time.Time) (time.Time, error) {
	all, err := s.reminders(ctx)
	for _, r := range all {
		switch {
		case r.due.After(now) || ctx.Err() != nil:
			return r.due, err
		case r.started:
		case r.IsTask:
			err = errors.Join(err, s.start(func() (bool, error) {
				claimed, err := s.DB.ExecDurably(ctx, `UPDATE reminders SET started = 1 WHERE id = ? AND started = 0`, r.id)
				return claimed > 0, err
			}, func() { s.doTask(ctx, r, r.heading(now)) }))
		default:
			err = errors.Join(err, s.finish(ctx, r, r.heading(now), r.Text))
		}
	}
	return time.Time{}, err
}

func (r reminder) heading(now time.Time) string {
	if now.Sub(r.due) > lateAfter {
		return "⏰ Reminder, late: it was due " + stamp(r.due)
	}
	return "⏰ Reminder"
}

// finish tells a reminder's owner, unless it was cancelled just now, and then
// deletes it. After a crash in between it is told again under the same key,
// which edits the first message and sends no second one.
func (s *Scheduler) finish(ctx context.Context, r reminder, heading, text string) error {
	var stored bool
	if err := s.DB.Row(ctx, `SELECT count(*) FROM reminders WHERE id = ? AND due = ?`, r.id, r.due.Unix()).Scan(&stored); err != nil || !stored {
		return err
	}
	s.tellAs(ctx, fmt.Sprintf("reminder:%d:%d", r.id, r.due.Unix()), r.Owner, heading, text)
	_, err := s.drop(ctx, r)
	return err
}

func (s *Scheduler) doTask(ctx context.Context, r reminder, heading string) {
	r.started = true
	text := r.Text
	if session := s.Session(r.Owner); session.Actor().Role != "" {
		report, err := s.Work(ctx, session, r.Target, agent.Job{Name: fmt.Sprint("reminder:", r.id), System: taskRole, Task: r.Text})
		text += "\n\n" + s.describe(r.Target, report, err)
	}
	if ctx.Err() != nil {
		return // The next start reports it as interrupted.
	}
	if err := s.finish(ctx, r, heading, text); err != nil {
		s.Log.Error("cannot close a reminder", "id", r.id, "error", err)
	}
}

// recoverReminders reports the tasks that the last process did not finish.
func (s *Scheduler) recoverReminders(ctx context.Context) error {
	all, err := s.reminders(ctx)
	for _, r := range all {
		if r.started {
			// Without the key, so that it cannot replace a report that did get out.
			s.tell(ctx, r.Owner, "⏰ Reminder, interrupted", r.Text+"\n\nPipe stopped during this task and has not repeated it.")
			_, dropErr := s.drop(ctx, r)
			err = errors.Join(err, dropErr)
		}
	}
	return err
}
