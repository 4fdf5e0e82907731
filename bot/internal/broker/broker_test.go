package broker

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
)

var running = action.Outcome{Status: action.Running}

func ask(t *testing.T, b *Broker) Approval {
	t.Helper()
	approval, err := b.Ask(t.Context(), Request{Plan: action.One(action.Action{Command: &action.Command{Script: "touch a"}})})
	if err != nil {
		t.Fatal(err)
	}
	return approval
}

func TestAnApprovalStartsOnce(t *testing.T) {
	b := New(storetest.Open(t), time.Hour)
	approval := ask(t, b)
	var started atomic.Int32
	var presses sync.WaitGroup
	for range 20 {
		presses.Go(func() {
			if _, err := b.Move(t.Context(), approval, running); err == nil {
				started.Add(1)
			} else if !errors.Is(err, ErrMoved) {
				t.Error(err)
			}
		})
	}
	presses.Wait()
	if started.Load() != 1 {
		t.Fatalf("started %d times", started.Load())
	}
	approval, _ = b.Get(t.Context(), approval.ID)
	if _, err := b.Move(t.Context(), approval, running); !errors.Is(err, ErrMoved) {
		t.Errorf("a running approval started again: %v", err)
	}
	approval, _ = b.Move(t.Context(), approval, action.Outcome{Status: action.Done})
	if _, err := b.Move(t.Context(), approval, running); !errors.Is(err, ErrMoved) {
		t.Errorf("a finished approval started again: %v", err)
	}
}

func TestAnExpiredApprovalCannotStart(t *testing.T) {
	b := New(storetest.Open(t), -time.Second)
	if _, err := b.Move(t.Context(), ask(t, b), running); !errors.Is(err, ErrMoved) {
		t.Errorf("got %v", err)
	}
}

func TestAnAlteredPlanIsStale(t *testing.T) {
	db := storetest.Open(t)
	b := New(db, time.Hour)
	id := ask(t, b).ID
	if _, err := db.Exec(t.Context(), `UPDATE approvals SET request = CAST(replace(CAST(request AS TEXT), 'touch a', 'touch b') AS BLOB)`); err != nil {
		t.Fatal(err)
	}
	got, err := b.Get(t.Context(), id)
	if err != nil || got.Outcome.Status != action.Stale || len(got.Plan.Steps) != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPendingApprovalsAreBounded(t *testing.T) {
	b := New(storetest.Open(t), time.Hour)
	for range maxPending {
		ask(t, b)
	}
	if _, err := b.Ask(t.Context(), Request{}); err == nil {
		t.Error("one more was accepted")
	}
}
