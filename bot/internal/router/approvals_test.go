package router

import (
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/people"
)

func TestAnOldTurnIsStaleUnlessItWasJustApproved(t *testing.T) {
	r := New(Config{People: people.New(nil)})
	for _, test := range []struct {
		status action.Status
		age    time.Duration
		stale  bool
	}{
		{action.Interrupted, time.Hour, true},
		{action.Done, time.Hour, true},
		{action.Interrupted, 0, false},
		{action.Running, 20 * time.Minute, false},
	} {
		approval := broker.Approval{Outcome: action.Outcome{Status: test.status}}
		approval.Actor.AskedAt = time.Now().Add(-test.age)
		if got := r.resuming(approval).Stale; got != test.stale {
			t.Errorf("%s after %s: stale is %t", test.status, test.age, got)
		}
	}
}
