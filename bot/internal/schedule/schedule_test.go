package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
)

// session stands in for the gate.
type session struct {
	action.Session
	actor action.Actor
	do    func(action.Plan) action.Outcome
}

func (s session) Actor() action.Actor                                   { return s.actor }
func (s session) Do(_ context.Context, plan action.Plan) action.Outcome { return s.do(plan) }

func admin() action.Actor {
	return action.Actor{Conversation: action.Conversation{Platform: "test", Person: "1"}, Role: policy.Admin, Origin: policy.Model}
}

// world is a scheduler on synctest's clock, which starts at 2000-01-01 00:00 UTC.
// Its worker answers with the task's own text, and hangs on "hang".
type world struct {
	*Scheduler
	t    *testing.T
	stop func()
	keys sync.Map

	mu     sync.Mutex
	role   policy.Role
	events []string
}

func newWorld(t *testing.T) *world {
	location, err := time.LoadLocation("Europe/Warsaw")
	must(t, err)
	w := &world{t: t, role: policy.Admin}
	note := func(text string) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.events = append(w.events, time.Now().In(location).Format("01-02 15:04 ")+text)
	}
	w.Scheduler = New(Config{
		DataDir: t.TempDir(), DB: storetest.Open(t), Location: location, Log: slog.New(slog.DiscardHandler),
		Session: func(action.Conversation) action.Session { return session{actor: action.Actor{Role: w.role}} },
		Work: func(ctx context.Context, s action.Session, _ string, job agent.Job) (agent.Report, error) {
			note(job.Name + " as " + string(s.Actor().Role))
			if job.Task == "hang" {
				<-ctx.Done()
			}
			return agent.Report{Text: job.Task}, ctx.Err()
		},
		Send: func(_ context.Context, key string, _ action.Conversation, m chat.Message, _ []action.Button) {
			if _, edit := w.keys.LoadOrStore(key, true); key == "" || !edit {
				note(m.Blocks[0].Text)
			}
		},
		SamePerson: func(a, b string) bool { return a == b }, Redact: strings.Clone,
		HoldsSecret: func(string) bool { return false }, Audit: func(audit.Entry) {},
	})
	w.restart()
	t.Cleanup(func() { w.stop() })
	return w
}

func (w *world) restart() {
	ctx, cancel := context.WithCancel(w.t.Context())
	scheduler := New(w.Config)
	var running sync.WaitGroup
	running.Go(func() { _ = scheduler.Run(ctx) })
	w.Scheduler, w.stop = scheduler, func() { cancel(); running.Wait() }
	synctest.Wait()
}

func (w *world) downFor(d time.Duration) {
	w.stop()
	time.Sleep(d)
	w.restart()
}

func (w *world) edit(operation, schedule, task, notify string) {
	w.t.Helper()
	content := fmt.Sprintf(`{"schedule": %q, "task": %q, "notify": %q}`, schedule, task, notify)
	edit, err := w.Edit(w.t.Context(), admin(), action.Registry{Operation: operation, Key: "r", Content: content})
	must(w.t, err)
	file := filepath.Join(w.DataDir, edit.File)
	must(w.t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(w.t, os.WriteFile(file, edit.Content, 0o600))
	must(w.t, os.Chtimes(file, time.Now(), time.Now()))
}

// expect lets time pass, and compares all that has happened since the last call.
func (w *world) expect(within time.Duration, want ...string) {
	w.t.Helper()
	time.Sleep(within)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := strings.Join(w.events, "\n"); got != strings.Join(want, "\n") {
		w.t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
	w.events = nil
}

func TestARoutineFiresOnceThroughARepeatedHourAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.downFor(time.Until(moment(t, "UTC", "2000-10-29 02:00 +0200")))
		w.edit("add", "30 2 * * *", "STATUS: OK", notifyAlways)
		w.expect(30*time.Minute, "10-29 02:30 routine:r as admin", "10-29 02:30 ✓ Routine r: ok")
		w.downFor(0)
		w.downFor(45 * time.Minute)
		w.expect(75 * time.Minute)
		w.downFor(72 * time.Hour)
		w.expect(time.Hour, "11-01 03:30 routine:r as admin", "11-01 03:30 ✓ Routine r: ok")
	})
}

func TestNotifyOnProblemsAndPausing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.edit("add", "@hourly", "no status here", notifyProblems)
		w.expect(time.Hour, "01-01 02:00 routine:r as admin", "01-01 02:00 ⚠ Routine r: problem")
		w.edit("add", "@hourly", "**Status:** ok.", notifyProblems)
		w.expect(2*time.Hour, "01-01 03:00 routine:r as admin", "01-01 03:00 ✓ Routine r: ok again", "01-01 04:00 routine:r as admin")
		w.edit("pause", "", "", "")
		w.expect(90 * time.Minute)
		w.edit("resume", "", "", "")
		w.expect(time.Hour, "01-01 06:00 routine:r as admin")
	})
}

func TestWorkRunsUnderTheOwnersPresentRole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.edit("add", "@hourly", "STATUS: OK", notifyProblems)
		for role, want := range map[policy.Role]string{policy.Viewer: "r: ok", "": "no access"} {
			w.stop()
			w.role = role
			w.restart()
			time.Sleep(time.Hour)
			synctest.Wait()
			if lines := w.ReportLines(t.Context()); !strings.Contains(lines[0], want) {
				t.Errorf("as %q: %s", role, lines)
			}
		}
		if len(w.events) != 1 || !strings.HasSuffix(w.events[0], "as viewer") {
			t.Error(w.events)
		}
	})
}

func TestInterruptedWorkIsReportedAndNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.edit("add", "*/10 * * * *", "hang", notifyProblems)
		_, err := w.addReminder(t.Context(), admin(), reminderArgs{When: "15m", Task: "hang"})
		must(t, err)
		w.expect(25*time.Minute, "01-01 01:00 Reminder 1 is set for Sat 1 Jan 2000 01:15 CET", "01-01 01:10 routine:r as admin", "01-01 01:15 reminder:1 as admin")
		w.edit("pause", "", "", "")
		w.downFor(0)
		w.downFor(0)
		w.expect(time.Hour, "01-01 01:25 ⚠ Routine r: interrupted", "01-01 01:25 ⏰ Reminder, interrupted")
	})
}

func TestAReminderThatCannotBeClosedStillFiresOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		_, err := w.addReminder(t.Context(), admin(), reminderArgs{When: "5m", Text: "tea"})
		must(t, err)
		_, err = w.DB.Exec(t.Context(), `CREATE TRIGGER stuck BEFORE DELETE ON reminders BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
		must(t, err)
		w.expect(10*time.Minute, "01-01 01:00 Reminder 1 is set for Sat 1 Jan 2000 01:05 CET", "01-01 01:05 ⏰ Reminder")
		w.downFor(0)
		w.expect(10 * time.Minute)
	})
}

func TestReminders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		add := func(when string) error {
			_, err := w.addReminder(t.Context(), admin(), reminderArgs{When: when, Text: "tea"})
			synctest.Wait()
			w.events = nil
			return err
		}
		for _, when := range []string{"5m", "1h", "2h"} {
			must(t, add(when))
		}
		if _, err := w.cancel(t.Context(), action.Actor{Role: policy.Admin}, 3); err == nil {
			t.Error("someone else cancelled a reminder")
		}
		_, err := w.cancel(t.Context(), admin(), 3)
		must(t, err)
		w.expect(10*time.Minute, "01-01 01:05 ⏰ Reminder")
		w.downFor(3 * time.Hour)
		w.downFor(0)
		w.expect(time.Hour, "01-01 04:10 ⏰ Reminder, late: it was due Sat 1 Jan 2000 02:00 CET")
		for range maxReminders {
			must(t, add("1d"))
		}
		if err := add("1d"); err == nil {
			t.Error("there is no limit")
		}
	})
}

func TestOnlyAPlainOKIsFine(t *testing.T) {
	for report, want := range map[string]status{
		"All well.\nSTATUS: OK": fine, "STATUS: PROBLEM\nSTATUS: OK": problem, "STATUS: NOT OK": problem, "OK": "", "the log says STATUS: OK": "",
	} {
		if got, _ := cutStatus(report); got != want {
			t.Errorf("%q is %q", report, got)
		}
	}
}
