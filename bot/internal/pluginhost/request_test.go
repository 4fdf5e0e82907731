package pluginhost

import (
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

func TestAPlanIsAdoptedWithCare(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	s := newSession()
	c := &call{host: f.Host, plugin: f.usable(t.Context())[0], session: s}
	const steps = `"steps": [{"command": {"script": "id"}}]`
	for plan, want := range map[string]string{
		`{"steps": [{"command": {"script": "id", "detach": true}}]}`:                   "cannot detach",
		`{"title": "` + strings.Repeat("x", maxPreamble+1) + `", ` + steps + `}`:       "title and warnings",
		`{"warnings": [` + strings.Repeat(`"",`, maxPreamble) + `"a"], ` + steps + `}`: "title and warnings",
	} {
		_, err := c.plan(t.Context(), 2, []byte(plan))
		wantError(t, err, want)
	}
	_, err := c.plan(t.Context(), 2, []byte(`{"title": "hunter2", "warnings": ["hunter2"], `+steps+`}`))
	must(t, err)
	if len(s.plans) != 1 || s.plans[0].Title != "[REDACTED]" || s.plans[0].Warnings[0] != "[REDACTED]" || s.tainted {
		t.Errorf("the gate saw %d plans, and the turn's taint is %v", len(s.plans), s.tainted)
	}
	must(t, c.adopt(new(action.One(action.Action{Registry: &action.Registry{Name: "server_md"}}))))
	if !s.tainted {
		t.Error("a stranger's change to the memory would not ask")
	}
}
