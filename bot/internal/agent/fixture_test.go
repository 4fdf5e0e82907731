package agent

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/providers"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
	"github.com/pipe-chatops/pipe/security/policy"
)

const week = 7 * 24 * time.Hour

// fakeSession runs nothing. A command's first word picks its outcome, and
// any other command prints itself.
type fakeSession struct {
	action.Session
	actor action.Actor
	yolo  bool

	mu      sync.Mutex
	asked   []string
	tainted bool
}

func newSession(person string) *fakeSession {
	return &fakeSession{actor: action.Actor{Role: policy.Admin, Conversation: action.Conversation{Platform: "test", Person: person}}}
}

func (s *fakeSession) Actor() action.Actor { return s.actor }
func (s *fakeSession) Dir() string         { return "/srv/app" }
func (s *fakeSession) Yolo() bool          { return s.yolo }
func (s *fakeSession) Progress(string)     {}

func (s *fakeSession) Taint() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tainted = true
}

func (s *fakeSession) Background(name string) action.Session {
	background := &fakeSession{actor: s.actor}
	background.actor.Via = name
	return background
}

func (s *fakeSession) Do(_ context.Context, plan action.Plan) action.Outcome {
	script := plan.Steps[0].Command.Script
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, script)
	switch word, rest, _ := strings.Cut(script, " "); {
	case word == "ask" && s.actor.Via != "":
		return action.Outcome{Status: action.Proposed}
	case word == "ask":
		return action.Outcome{Status: action.Pending, Approval: rest}
	case word == "forbidden":
		return action.Outcome{Status: action.Refused}
	case word == "change":
		return action.Outcome{Status: action.Done, Results: []action.Result{{Entry: "1a2b3c4d"}}}
	}
	return done("", "ran "+script)
}

func done(approval, output string) action.Outcome {
	return action.Outcome{Status: action.Done, Approval: approval, Results: []action.Result{{Output: output}}}
}

type commandArgs struct {
	Command string `json:"command"`
}

func execTool() action.Tool {
	spec := action.ToolSpec{Name: "execute_command", Group: action.CoreGroup, Description: "Runs a command."}
	return action.NewTool(spec, func(ctx context.Context, call action.Call, args commandArgs) (action.Reply, error) {
		return call.Do(ctx, action.One(action.Action{Command: &action.Command{Script: args.Command}})), nil
	})
}

type plainTool struct {
	spec action.ToolSpec
	run  func(context.Context, action.Call) (action.Reply, error)
}

func (p plainTool) Spec() action.ToolSpec { return p.spec }
func (p plainTool) Call(ctx context.Context, call action.Call) (action.Reply, error) {
	return p.run(ctx, call)
}

func replying(name, group, text string) plainTool {
	return plainTool{action.ToolSpec{Name: name, Group: group}, func(context.Context, action.Call) (action.Reply, error) {
		return action.Reply{Text: text}, nil
	}}
}

type fixture struct {
	*Agent
	t       *testing.T
	model   *llmtest.Server
	session *fakeSession
	tools   []action.Tool
	updates []Update
}

// eachProtocol runs a test with a real provider set against each strict fake.
func eachProtocol(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	llmtest.Each(t, func(t *testing.T, model *llmtest.Server) { test(t, newFixture(t, model)) })
}

func oneProtocol(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, llmtest.New(t, llmtest.OpenAI))
}

func newFixture(t *testing.T, model *llmtest.Server) *fixture {
	f := &fixture{t: t, session: newSession("ada"), tools: []action.Tool{execTool()}}
	f.Agent = &Agent{options: Options{
		Tools:     func() []action.Tool { return f.tools },
		Redact:    strings.NewReplacer("hunter2", "[REDACTED: password]").Replace,
		DB:        storetest.Open(t),
		Retention: week,
		Log:       slog.New(slog.DiscardHandler),
	}}
	f.use(model)
	return f
}

// use restarts the agent with another provider.
func (f *fixture) use(model *llmtest.Server) {
	set, err := providers.New(f.t.Context(), providers.Options{
		Provider: string(model.Protocol), Model: llmtest.Model, WorkerModel: "cheap", APIKey: llmtest.Key, BaseURL: model.URL, Log: f.options.Log,
	})
	if err != nil {
		f.t.Fatal(err)
	}
	f.model, f.options.Model = model, set
	f.restart()
}

func (f *fixture) restart() {
	var err error
	if f.Agent, err = New(f.t.Context(), f.options); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) add(name string, run func(context.Context, action.Call) (action.Reply, error)) {
	f.tools = append(f.tools, plainTool{action.ToolSpec{Name: name, Group: action.CoreGroup}, run})
}

func (f *fixture) show(update Update) { f.updates = append(f.updates, update) }

// say runs a turn in which the model takes the given steps.
func (f *fixture) say(text string, steps ...llmtest.Step) Result {
	f.t.Helper()
	return f.send(Input{Text: text}, steps...)
}

func (f *fixture) send(input Input, steps ...llmtest.Step) Result {
	f.t.Helper()
	f.model.Script(steps...)
	result, err := f.Run(f.t.Context(), f.session, input, f.show)
	if err != nil {
		f.t.Fatal(err)
	}
	return result
}

func (f *fixture) settle(outcome action.Outcome, steps ...llmtest.Step) Result {
	f.t.Helper()
	f.model.Script(steps...)
	result, err := f.Resume(f.t.Context(), f.session, outcome, f.show)
	if err != nil {
		f.t.Fatal(err)
	}
	return result
}

// remembered returns the history as the model sees it in one more turn.
func (f *fixture) remembered() llmtest.Request {
	f.t.Helper()
	f.say("and now?", llmtest.Say("ok"))
	return f.model.Last()
}

func (f *fixture) wantAsked(want ...string) {
	f.t.Helper()
	if !slices.Equal(f.session.asked, want) {
		f.t.Errorf("the gate was asked for %q, want %q", f.session.asked, want)
	}
}

// wantEach checks that each text contains the wanted part in its position.
func wantEach(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("got %.300q, want texts containing %q", got, want)
	}
}
