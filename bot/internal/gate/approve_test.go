package gate_test

import (
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

func TestStopCallsOffAnApprovedPlanThatHasNotStarted(t *testing.T) {
	r := newRig(t, nil)
	ann := r.actor("chat:ann")
	id := r.do(nil, "confirm").Approval
	if err := r.Approve(t.Context(), id, ann); err != nil {
		t.Fatal(err)
	}
	if r.Stop(r.actor("chat:bob").Conversation) || !r.Stop(ann.Conversation) {
		t.Error("the wrong conversation was stopped")
	}
	r.Execute(t.Context(), r.stored(id), r.Session(ann, nil, nil))
	if got := r.stored(id).Outcome.Status; got != action.Cancelled || len(r.ran) > 0 {
		t.Errorf("ran %q and is %s", r.ran, got)
	}
}

func TestAnErrorFromOutsideTaintsTheTurn(t *testing.T) {
	r := newRig(t, nil)
	session := r.Session(r.actor("chat:ann"), nil, nil)
	r.do(session, "safe outside stale")
	if got := r.do(session, "routine"); got.Status != action.Pending {
		t.Errorf("the change after it is %s", got.Status)
	}
}
