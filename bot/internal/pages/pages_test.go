package pages

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
	"github.com/pipe-chatops/pipe/security/policy"
)

type session struct {
	action.Session
	role    policy.Role
	tainted bool
}

func (s *session) Actor() action.Actor { return action.Actor{Role: s.role} }
func (s *session) Taint()              { s.tainted = true }

type fixture struct {
	*Pages
	sections []pluginhost.Section
	sent     []pluginhost.Report
	sendErr  error
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{sections: []pluginhost.Section{
		{Reply: action.Reply{Text: "the watcher's part"}, Findings: []pluginhost.Finding{{Severity: "low", Title: "No swap"}, {Severity: "medium", Title: "*.env", Fix: "chmod"}}},
		{Findings: []pluginhost.Finding{{Severity: "high", Title: "Exploited"}}},
	}}
	f.Pages = &Pages{
		DB: storetest.Open(t), Location: time.FixedZone("", 3600),
		Sections: func(context.Context, action.Session, pluginhost.Page) []pluginhost.Section { return f.sections },
		Own:      func(context.Context) []string { return []string{"3 tokens"} },
		Map:      func(context.Context, action.Session) []action.File { return []action.File{{Name: "map.png"}} },
		Send: func(_ context.Context, report pluginhost.Report) error {
			if f.sendErr == nil {
				f.sent = append(f.sent, report)
			}
			return f.sendErr
		},
	}
	return f
}

func contains(t *testing.T, text string, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err != nil || !strings.Contains(text, part) {
			t.Errorf("%q is missing (error: %v) from:\n%s", part, err, text)
		}
	}
}

func TestAuditScoresEveryPluginsFindings(t *testing.T) {
	f, viewer := newFixture(t), action.Call{Session: &session{role: policy.Viewer}}
	reply, err := f.auditCommand(t.Context(), viewer)
	contains(t, reply.Text, err, "75 of 100, grade B", "1. Exploited", `2. \*.env`, "3. No swap", "the watcher's part")
	if len(reply.Buttons) > 0 {
		t.Error("a viewer is offered fixes")
	}
	reply, err = f.Tool().Call(t.Context(), viewer)
	contains(t, reply.Text, err, "2. *.env", "Fix: chmod")

	f.sections[1] = pluginhost.Section{Err: errors.New("patch is down")}
	reply, err = f.auditCommand(t.Context(), viewer)
	contains(t, reply.Text, err, "at most 90 of 100", "patch is down")
	for _, f.sections = range [][]pluginhost.Section{f.sections[1:], nil} {
		if reply, err := f.auditCommand(t.Context(), viewer); err == nil {
			t.Errorf("with nothing audited, the page reads %q", reply.Text)
		}
	}
}

func TestGrades(t *testing.T) {
	var a audit
	for _, want := range []string{"100 of 100, grade A", "85 of 100, grade B", "70 of 100, grade C", "55 of 100, grade D", "40 of 100, grade D", "25 of 100, grade E", "10 of", ": 0 of"} {
		contains(t, a.headline(), nil, want)
		a.findings = append(a.findings, pluginhost.Finding{Severity: "high"})
	}
}

func TestAFixButtonKeepsItsFindingWhenTheNumbersMove(t *testing.T) {
	f, admin := newFixture(t), &session{role: policy.Admin}
	page, _ := f.auditCommand(t.Context(), action.Call{Session: admin})
	press := func(i int) (action.Reply, error) {
		return f.fix(t.Context(), action.Call{Session: admin, Text: strings.TrimPrefix(page.Buttons[i].Command, "audit_fix ")})
	}
	f.sections = f.sections[:1]
	if reply, _ := press(0); reply.Prompt != "" {
		t.Errorf("a finding that has gone started the turn %q", reply.Prompt)
	}
	reply, err := press(1)
	if contains(t, reply.Prompt, err, `"*.env"`, `"chmod"`); !admin.tainted {
		t.Error("the turn is not tainted")
	}
}

func TestANewInstallationHasMissedNoMorningReport(t *testing.T) {
	f := newFixture(t)
	installed := time.Date(2026, 3, 10, 7, 30, 0, 0, time.UTC)
	for day := range 2 {
		if err := f.Morning(t.Context(), &session{}, "07:00", installed.AddDate(0, 0, day)); err != nil || len(f.sent) != day {
			t.Fatalf("day %d: %d sent, error %v", day, len(f.sent), err)
		}
	}
}

func TestTheMorningReportGoesOutOnceADay(t *testing.T) {
	f := newFixture(t)
	for _, step := range []struct {
		utc     string
		failing bool
		sent    int
	}{
		{"2026-03-10 05:59:00", false, 0}, {"2026-03-10 06:00:00", false, 1}, {"2026-03-10 06:01:00", false, 1},
		{"2026-03-11 06:00:00", true, 1}, {"2026-03-11 08:30:00", false, 2}, {"2026-03-12 15:00:00", false, 2},
	} {
		now, _ := time.Parse(time.DateTime, step.utc)
		if f.sendErr = nil; step.failing {
			f.sendErr = errors.New("the disk is full")
		}
		if err := f.Morning(t.Context(), &session{}, "07:00", now); (err != nil) != step.failing || len(f.sent) != step.sent {
			t.Fatalf("%+v: %d sent, error %v", step, len(f.sent), err)
		}
	}
	contains(t, f.sent[1].Title+f.sent[1].Text, nil, "Wednesday 11 March", "the watcher's part", "3 tokens")
}

func TestTheWelcomeGoesOutOnce(t *testing.T) {
	f := newFixture(t)
	err := errors.Join(f.Welcome(t.Context(), &session{}), f.Welcome(t.Context(), &session{}))
	if err != nil || len(f.sent) != 1 || len(f.sent[0].Files) != 1 || len(f.sent[0].Buttons) != 3 {
		t.Fatalf("sent %+v, error %v", f.sent, err)
	}
}
