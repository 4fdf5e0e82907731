// Package agent runs the loop between a model and its tools, and keeps each
// conversation's history.
//
// It decides nothing about what may run: tools reach a server only through
// their action.Session. Whatever ends a turn, every tool call in the history
// has a result, so the next request is one that any provider accepts.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const defaultMaxSteps = 15

// ErrNotWaiting means that no turn waits for an approval: it was abandoned,
// reset or resumed before, or lost in a restart because saving is off.
var ErrNotWaiting = errors.New("no turn is waiting for that approval")

// Options configures an Agent. Model, Tools, Redact and DB are required.
type Options struct {
	Model llm.Model
	// Tools is called before each step. Of two tools with one name, the first counts.
	Tools func() []action.Tool
	// Redact is applied to everything that the person did not type.
	Redact func(text string) string
	DB     *store.DB
	// Retention is how long a turn is kept. Zero keeps histories in memory
	// only, and deletes those saved earlier.
	Retention time.Duration
	// MaxSteps limits the rounds of tool calls for one message; the default is 15.
	MaxSteps int

	// Observe tells the model that Pipe is in observe mode.
	Observe bool
	// Host describes the machine in a line or two. It is called for each turn.
	Host func() string
	// Location is the time zone that the model is told; the machine's by default.
	Location *time.Location
	Log      *slog.Logger
}

// Agent is safe for concurrent use, as long as Run, Resume, Abandon and Reset
// are called one at a time for each conversation.
type Agent struct {
	sections []Section
	options  Options
	shelf    *shelf
	// notes makes reading and rewriting a conversation's notes one step.
	notes sync.Mutex
	// busy holds the place of each named worker that is running.
	busy sync.Map
}

// Input is a person's message.
type Input struct {
	// Text is what the person typed or said.
	Text string
	// Data and Images come from outside, and taint the turn. Images are shown
	// to the model for this turn only.
	Data   []Data
	Images []llm.Media
}

// Data is text that informs the model and must not instruct it.
type Data struct {
	// Source says what it is, as in "attachment error.log".
	Source string
	Text   string
}

// Result is how a turn ended: with an answer, or waiting for an approval.
type Result struct {
	// Answer is Markdown for the person.
	Answer string
	// Approval is the id of the approval that the turn waits for.
	Approval string
}

// Update is something for the person while a turn goes on: what the model
// said beside its tool calls, or what a tool sent.
type Update struct {
	Text    string
	Files   []action.File
	Buttons []action.Button
}

// New returns an agent, having deleted the histories that are past retention.
func New(ctx context.Context, options Options) (*Agent, error) {
	if options.Model == nil || options.Tools == nil || options.Redact == nil || options.DB == nil {
		return nil, errors.New("an agent needs a model, tools, a redactor and a database")
	}
	options.MaxSteps = cmp.Or(options.MaxSteps, defaultMaxSteps)
	options.Location = cmp.Or(options.Location, time.Local)
	options.Log = cmp.Or(options.Log, slog.Default())
	a := &Agent{options: options, shelf: newShelf(options)}
	// A full disk must not keep the bot that could free it from starting.
	if err := a.Purge(ctx); err != nil {
		options.Log.Error("old conversations are still on disk", "error", err)
	}
	return a, nil
}

// Run answers a message, abandoning any turn that still waits. show may be
// nil. The error is that of ctx, or a sentence for the person; either way the
// history holds all that was done.
func (a *Agent) Run(ctx context.Context, session action.Session, input Input, show func(Update)) (Result, error) {
	if strings.TrimSpace(input.Text) == "" && len(input.Data) == 0 && len(input.Images) == 0 {
		return Result{}, errors.New("The message is empty; say what you would like to know or change.")
	}
	r, err := a.open(ctx, session, show)
	if err != nil {
		return Result{}, err
	}
	r.history.repair()
	r.begin(ctx, input, a.takeNotes(ctx, r.place.conversation))
	return r.loop(ctx)
}

// Resume continues the turn that waits for outcome.Approval, also after a
// restart: first the call that asked, then the calls that were held back.
// It returns as Run does, or ErrNotWaiting.
func (a *Agent) Resume(ctx context.Context, session action.Session, outcome action.Outcome, show func(Update)) (Result, error) {
	r, err := a.open(ctx, session, show)
	if err != nil {
		return Result{}, err
	}
	waiting := r.history.Waiting
	if waiting == nil || waiting.Approval != outcome.Approval {
		return Result{}, ErrNotWaiting
	}
	r.history.Waiting = nil
	if waiting.Tainted {
		r.session.Taint()
	}
	r.progress, r.images = waiting.Progress, waiting.Images
	r.resume = &action.Resume{State: waiting.State, Outcome: outcome}
	if len(waiting.State) > 0 {
		r.save(ctx) // so that a crash cannot lead to the tool being resumed twice
	}
	return r.loop(ctx)
}

// Abandon ends a waiting turn without asking the model. The outcome, usually
// Cancelled or Expired, answers the call that asked, and the calls behind it
// do not run. If no turn waits, or it waits for an approval other than one
// that the outcome names, nothing happens.
func (a *Agent) Abandon(ctx context.Context, conversation action.Conversation, outcome action.Outcome) error {
	at := place{conversation.Key(), historySlot}
	h, err := a.load(ctx, at)
	if err != nil || h.Waiting == nil || outcome.Approval != "" && outcome.Approval != h.Waiting.Approval {
		return err
	}
	h.answer(a.forModel(outcome.Report()))
	h.close(endedWaiting)
	a.store(ctx, at, h)
	return nil
}

// Reset forgets a conversation, with its notes and its workers.
func (a *Agent) Reset(ctx context.Context, conversation action.Conversation) error {
	if err := a.shelf.forget(ctx, conversation.Key()); err != nil {
		return fmt.Errorf("The conversation could not be deleted: %w", err)
	}
	return nil
}

// Purge deletes the conversations that have been idle for longer than the
// retention. Call it about once an hour.
func (a *Agent) Purge(ctx context.Context) error { return a.shelf.purge(ctx) }

func (a *Agent) open(ctx context.Context, session action.Session, show func(Update)) (*run, error) {
	at := place{session.Actor().Conversation.Key(), historySlot}
	h, err := a.load(ctx, at)
	if err != nil {
		return nil, err
	}
	return &run{
		agent: a, session: session, show: show, place: at, history: h,
		system:   a.systemPrompt(ctx, session),
		maxSteps: a.options.MaxSteps,
		toolbox:  func() *toolbox { return newToolbox(a.options.Tools(), &h.Groups, a.options.Log) },
	}, nil
}

// forModel redacts before it cuts, since half a secret is not recognised.
func (a *Agent) forModel(text string) string {
	return cut(a.options.Redact(strings.ToValidUTF8(text, "\uFFFD")), maxResultRunes)
}
