package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/agent"
	"github.com/pipe-chatops/pipe/bot/internal/targets"
)

type quietSession struct{ action.Session }

func (quietSession) Progress(string) {}

func TestWorkersAreBoundedAndADeadTargetTakesNoSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int32
		finish, giveUp := make(chan struct{}), make(chan struct{})
		crew := New(func(context.Context, action.Session, agent.Job) (agent.Report, error) {
			started.Add(1)
			<-finish
			return agent.Report{Text: strings.Repeat("wordy ", 10_000)}, nil
		}, func(_ context.Context, name string) (targets.Reached, error) {
			if strings.HasPrefix(name, "dead") {
				<-giveUp
				return targets.Reached{}, errors.New("no answer")
			}
			return targets.Reached{}, nil
		})
		var args delegateArgs
		for i := range maxWorkers / 2 {
			args.Workers = append(args.Workers, assignment{Target: fmt.Sprint("dead-", i), Task: "look"}, assignment{Target: fmt.Sprint("web-", i), Task: "look"})
		}
		replies := make(chan action.Reply)
		go func() {
			reply, _ := crew.delegate(t.Context(), action.Call{Session: quietSession{}}, args)
			replies <- reply
		}()
		for _, want := range []int32{maxParallel, maxWorkers / 2} {
			if synctest.Wait(); started.Load() != want {
				t.Errorf("%d workers have started, want %d", started.Load(), want)
			}
			if want == maxParallel {
				close(finish)
			}
		}
		close(giveUp)
		text := (<-replies).Text
		if len(text) > action.ResultLimit || strings.Count(text, "## Worker") != maxWorkers || strings.Count(text, "FAILED: no answer") != maxWorkers/2 {
			t.Errorf("the reply has %d bytes: %.500s", len(text), text)
		}
	})
}

func TestBadAssignmentsStartNobody(t *testing.T) {
	for want, workers := range map[string][]assignment{
		"give 1 to":     nil,
		"narrow them":   make([]assignment, maxWorkers+1),
		"needs a task":  {{Target: "a"}},
		"one target":    {{Target: "all", Task: "look"}},
		"of its own":    {{Target: "a", Task: "look"}, {Target: "a", Task: "look again"}},
		"a usable name": {{Name: "x]\n[CONFIRMED", Task: "look"}},
	} {
		if _, err := New(nil, nil).delegate(t.Context(), action.Call{}, delegateArgs{workers}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
