// Package schedule runs routines and reminders, and edits crontabs.
//
// Scheduled work only reads, under the role that its owner has when it runs.
// Each run is claimed on disk before it starts, so none fires twice,
// whatever becomes of the process or the clock.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/policy"
)

const (
	toolGroup = "schedule"
	maxTask   = 2_000
	// maxParallel is low because providers count requests by the minute.
	maxParallel = 2
)

// Config holds the scheduler's settings and collaborators. All are required.
type Config struct {
	DataDir  string
	DB       *store.DB
	Location *time.Location
	// Session opens the gate for a person, with the role that they have now.
	Session func(action.Conversation) action.Session
	// Work has a read-only worker do a job on a target, or here if that is empty.
	Work func(ctx context.Context, session action.Session, target string, job agent.Job) (agent.Report, error)
	// CheckTarget returns an error unless there is a target of that name.
	CheckTarget func(name string) error
	// Send delivers a message now, or when the chat is back. If an earlier one
	// had the same key, and that is not empty, it replaces that one.
	Send        func(ctx context.Context, key string, to action.Conversation, message chat.Message, buttons []action.Button)
	SamePerson  func(a, b string) bool
	Redact      func(text string) string
	HoldsSecret func(text string) bool
	Audit       func(audit.Entry)
	Log         *slog.Logger
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	Config
	wake  chan struct{}
	seats chan struct{}
	work  sync.WaitGroup
	// running holds the name of each routine that is under way.
	running sync.Map
}

// New returns a scheduler that fires nothing until Run.
func New(config Config) *Scheduler {
	return &Scheduler{Config: config, wake: make(chan struct{}, 1), seats: make(chan struct{}, maxParallel)}
}

// Tools returns reminder, routine_manage and cron_manage.
func (s *Scheduler) Tools() []action.Tool {
	return []action.Tool{s.reminderTool(), s.routineTool(), cronTool()}
}

// Commands returns /routines, /reminders, and the command behind a report's button.
func (s *Scheduler) Commands() []action.SlashCommand {
	return []action.SlashCommand{
		{Name: "routines", Usage: "[run|last|pause|resume|remove NAME]", Help: "List the scheduled checks, or manage one", ImmediateFor: action.Bare, Run: s.routinesCommand},
		{Name: "routine_fix", Hidden: true, AdminOnly: true, Run: s.fixCommand},
		{Name: "reminders", Usage: "[cancel ID]", Help: "List your reminders, or cancel one", Immediate: true, Run: s.remindersCommand},
	}
}

// Run fires what is due until ctx ends, and then waits for the work under way.
func (s *Scheduler) Run(ctx context.Context) error {
	defer s.work.Wait()
	if err := errors.Join(s.recoverRoutines(ctx), s.recoverReminders(ctx)); err != nil && ctx.Err() == nil {
		s.Log.Error("cannot tell which scheduled work was interrupted", "error", err)
	}
	for ctx.Err() == nil {
		now := s.now()
		nextReminder, err := s.fireReminders(ctx, now)
		if err = errors.Join(err, s.fireRoutines(ctx, now)); err != nil && ctx.Err() == nil {
			s.Log.Error("scheduled work cannot start", "error", err)
		}
		// Looking each minute notices edited files, a set clock and a suspended machine.
		next := now.Truncate(time.Minute).Add(time.Minute)
		if nextReminder.After(now) && nextReminder.Before(next) {
			next = nextReminder
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-time.After(min(time.Until(next), time.Minute)):
		}
	}
	return nil
}

func (s *Scheduler) now() time.Time { return time.Now().In(s.Location) }

func (s *Scheduler) lookAgain() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// start runs a job in the background if a seat is free and claim succeeds.
// Otherwise the job stays due.
func (s *Scheduler) start(claim func() (bool, error), job func()) error {
	select {
	case s.seats <- struct{}{}:
	default:
		return nil
	}
	if claimed, err := claim(); !claimed || err != nil {
		<-s.seats
		return err
	}
	s.work.Go(func() {
		job()
		<-s.seats
		s.lookAgain()
	})
	return nil
}

// tell sends a heading and a text, neither of which is read as markup.
func (s *Scheduler) tell(ctx context.Context, to action.Conversation, heading, text string, buttons ...action.Button) {
	s.tellAs(ctx, "", to, heading, text, buttons...)
}

func (s *Scheduler) tellAs(ctx context.Context, key string, to action.Conversation, heading, text string, buttons ...action.Button) {
	// Whoever has lost access hears no more of the server.
	if s.Session(to).Actor().Role == "" {
		return
	}
	message := chat.Message{Purpose: chat.Alert, Blocks: []chat.Block{chat.Heading(heading), chat.Text(s.Redact(text))}}
	s.Send(ctx, key, to, message, buttons)
}

// checkOwner says why an actor cannot schedule anything.
func checkOwner(actor action.Actor) error {
	switch {
	case !actor.IsAdmin():
		return errors.New("Only an admin can do that.")
	case actor.Origin != policy.Typed && actor.Origin != policy.Model:
		return errors.New("Scheduled work reports to a person, so an admin has to ask for it in a chat.")
	default:
		return nil
	}
}
