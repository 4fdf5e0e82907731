package agent

import (
	"context"
	"errors"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestAnApprovalHoldsBackLaterCallsAcrossARestart(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		result := f.say("go", llmtest.Together(llmtest.Exec("ls"), llmtest.Exec("ask a1"), llmtest.Exec("ask a2"), llmtest.Exec("df")))
		if result != (Result{Approval: "a1"}) {
			t.Fatalf("result = %+v", result)
		}
		f.wantAsked("ls", "ask a1")
		f.restart()
		if _, err := f.Resume(t.Context(), f.session, done("other", ""), nil); !errors.Is(err, ErrNotWaiting) {
			t.Errorf("resuming another approval: %v", err)
		}
		if result := f.settle(done("a1", "removed")); result.Approval != "a2" {
			t.Fatalf("result = %+v", result)
		}
		denied := action.Outcome{Status: action.Denied, Approval: "a2"}
		f.settle(denied, llmtest.Say("ok"))
		wantEach(t, f.model.Last().Results(), "ran ls", "removed", "DENIED", "ran df")
		f.wantAsked("ls", "ask a1", "ask a2", "df")
		if _, err := f.Resume(t.Context(), f.session, denied, nil); !errors.Is(err, ErrNotWaiting) {
			t.Errorf("resuming twice: %v", err)
		}
	})
}

func TestAToolWithStateIsCalledAgain(t *testing.T) {
	f := oneProtocol(t)
	f.add("staged", func(_ context.Context, call action.Call) (action.Reply, error) {
		if r := call.Resume; r != nil {
			return action.Reply{Text: string(call.Args) + string(r.State) + r.Outcome.Last().Output}, nil
		}
		return action.Reply{Outcome: &action.Outcome{Status: action.Pending, Approval: "a1"}, State: []byte(" stage one ")}, nil
	})
	f.say("go", llmtest.Call("staged", `{"n":1}`))
	f.restart()
	f.settle(done("a1", "worked"), llmtest.Say("ok"))
	wantEach(t, f.model.Last().Results(), `{"n":1} stage one worked`)

	f.say("again", llmtest.Call("staged", "{}"))
	f.tools = f.tools[:1]
	f.settle(done("a1", "ran although its plugin has gone"), llmtest.Say("ok"))
	wantEach(t, f.model.Last().Results(), "ran although")
}

func TestAnApprovalResetsNoLimit(t *testing.T) {
	f := oneProtocol(t)
	f.options.MaxSteps = 1
	f.say("go", llmtest.Exec("ask a1"))
	wantEach(t, []string{f.settle(done("a1", ""), llmtest.Say("So far.")).Answer}, "limit of 1 step")
}

func TestAbandoningPairsEveryCall(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		calls := llmtest.Together(llmtest.Exec("ask a1"), llmtest.Exec("df"))
		f.say("go", calls)
		wantEach(t, f.remembered().Messages[2].Results, "CANCELLED", "NOT RUN")

		f.say("go", calls)
		for _, outcome := range []action.Outcome{{Status: action.Cancelled, Approval: "other"}, {Status: action.Expired, Approval: "a1"}} {
			if err := f.Abandon(t.Context(), f.session.actor.Conversation, outcome); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := f.Resume(t.Context(), f.session, done("a1", ""), nil); !errors.Is(err, ErrNotWaiting) {
			t.Errorf("resuming an abandoned turn: %v", err)
		}
		wantEach(t, f.remembered().Messages[8].Results, "EXPIRED", "NOT RUN")
		f.wantAsked("ask a1", "ask a1")
	})
}

func TestStop(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		ctx, stop := context.WithCancel(t.Context())
		f.add("slow", func(context.Context, action.Call) (action.Reply, error) {
			stop()
			return action.Reply{Text: "killed"}, nil
		})
		f.model.Script(llmtest.Together(llmtest.Call("slow", "{}"), llmtest.Exec("df")))
		if _, err := f.Run(ctx, f.session, Input{Text: "during a tool"}, nil); !errors.Is(err, context.Canceled) {
			t.Fatalf("err = %v", err)
		}
		ctx, stop = context.WithCancel(t.Context())
		defer stop()
		f.model.Script(llmtest.Do(func(llmtest.Request) llmtest.Step {
			stop()
			return llmtest.Hang()
		}))
		if _, err := f.Run(ctx, f.session, Input{Text: "during a request"}, nil); !errors.Is(err, context.Canceled) {
			t.Fatalf("err = %v", err)
		}
		wantEach(t, f.remembered().Messages[2].Results, "killed", "NOT RUN")
		f.wantAsked()
	})
}

func TestATurnCutOffByACrashIsRepaired(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		// What is on disk while a tool runs is what a crash leaves behind.
		at := place{f.session.actor.Conversation.Key(), historySlot}
		var left []byte
		f.add("crash", func(ctx context.Context, _ action.Call) (reply action.Reply, err error) {
			left, err = f.shelf.get(ctx, at)
			return reply, err
		})
		f.say("go", llmtest.Together(llmtest.Exec("ls"), llmtest.Call("crash", "{}"), llmtest.Exec("df")), llmtest.Say("ok"))
		f.shelf.put(t.Context(), at, left)
		f.restart()
		wantEach(t, f.remembered().Messages[2].Results, "ran ls", "INTERRUPTED", "NOT RUN")
	})
}
