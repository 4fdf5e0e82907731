package gate_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/policy"
)

type diffing struct{ *rig }

func (diffing) Prepare(context.Context, gate.Request, gate.Assessment) (gate.Prepared, error) {
	return gate.Prepared{Preview: action.Preview{Diffs: []string{"-the file's text"}}}, nil
}

func TestAPluginCannotReadThroughADryRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.Handle(action.KindCommand, diffing{r})
	for _, plugin := range []string{"", "stranger"} {
		plan := action.One(action.Action{Command: &action.Command{Script: "confirm edit"}})
		plan.DryRun, plan.Plugin.Name = true, plugin
		outcome := r.Session(r.actor("chat:ann"), nil, nil).Do(t.Context(), plan)
		if outcome.Status != action.Previewed || strings.Contains(outcome.Message, "the file's text") != (plugin == "") {
			t.Errorf("plugin %q: %+v", plugin, outcome)
		}
	}
}

func TestOnlyAPlanApprovedByTypingStepsAside(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		origin policy.Origin
		script string
		aside  bool
	}{
		{policy.Typed, "confirm upgrade", true}, {policy.Model, "confirm upgrade", false},
		{policy.Typed, "safe scan", false}, {policy.Typed, "confirm no-backup", false},
	} {
		r, aside := newRig(t, nil), false
		actor, plan := r.actor("chat:ann"), action.One(action.Action{Command: &action.Command{Script: c.script}})
		actor.Origin, plan.Plugin = c.origin, action.Plugin{Name: "patch", Preapproved: true}
		r.Session(actor, nil, nil).Do(gate.WithAside(t.Context(), func() { aside = len(r.ran) == 0 }), plan)
		if aside != c.aside {
			t.Errorf("%+v: stepped aside before running: %v", c, aside)
		}
	}
}
