package gate_test

import (
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/security/policy"
)

func (r *rig) typedPreapproved(readOnly bool, scripts ...string) action.Outcome {
	plan := action.Plan{Plugin: action.Plugin{Name: "patch", Preapproved: true}, ReadOnly: readOnly}
	for _, script := range scripts {
		plan.Steps = append(plan.Steps, action.Action{Command: &action.Command{Script: script}})
	}
	actor := r.actor("chat:ann")
	actor.Origin = policy.Typed
	return r.Session(actor, nil, nil).Do(r.t.Context(), plan)
}

func TestAPreapprovedPlanLeavesOneReceipt(t *testing.T) {
	r := newRig(t, nil)
	r.typedPreapproved(false, "confirm one", "safe read", "routine fails", "routine never")
	if len(r.receipts) != 1 {
		t.Fatalf("got %d receipts", len(r.receipts))
	}
	if got := r.receipts[0].Result; got.Summary != "confirm one\nroutine fails" || got.Failure == "" {
		t.Errorf("the receipt says %+v", got)
	}
}

func TestAReadOnlyPlanNeitherChangesNorAsks(t *testing.T) {
	r := newRig(t, nil)
	for _, script := range []string{"routine change", "confirm change", "safe escalates"} {
		if outcome := r.typedPreapproved(true, script); outcome.Status != action.Failed || len(r.ran) > 0 {
			t.Errorf("%s: %s, and ran %v", script, outcome.Status, r.ran)
		}
	}
	if outcome := r.typedPreapproved(true, "safe read"); outcome.Status != action.Done || strings.Join(r.ran, "") != "safe read" {
		t.Errorf("a read came back %s", outcome.Status)
	}
}
