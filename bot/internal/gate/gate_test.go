package gate_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/broker"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/people"
	"github.com/pipe-chatops/pipe/bot/internal/store/storetest"
	"github.com/pipe-chatops/pipe/security/audit"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
	"github.com/pipe-chatops/pipe/security/redact"
)

const secret = "correct-horse-battery"

// rig is a gate whose executor only records. A script's words say how it is
// judged and how it behaves.
type rig struct {
	*gate.Gate
	t        *testing.T
	config   gate.Config
	ran      []string
	receipts []gate.Receipt
	log      []string
	// extra is a reason that every assessment gains.
	extra classify.Reason
}

func newRig(t *testing.T, change func(*gate.Config)) *rig {
	r := &rig{t: t, config: gate.Config{
		Autonomy: true, Broker: broker.New(storetest.Open(t), time.Hour), People: roster("ann", "bob"),
		Redactor: redact.New(secret), Log: slog.New(slog.DiscardHandler),
	}}
	r.config.Audit = func(e audit.Entry) { r.log = append(r.log, e.String()) }
	r.restart(change)
	return r
}

func roster(admins ...string) *people.Roster {
	roster := people.New([][]string{{"chat:ann", "other:ann"}})
	roster.AddChat("chat", admins, []string{"viewer"})
	roster.AddChat("other", []string{"ann"}, nil)
	return roster
}

func (r *rig) restart(change func(*gate.Config)) {
	if change != nil {
		change(&r.config)
	}
	r.Gate = gate.New(r.config)
	r.Handle(action.KindCommand, r)
	r.AnnounceTo(r)
	if err := r.Recover(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) Approval(context.Context, broker.Approval) {}
func (r *rig) Receipt(_ context.Context, receipt gate.Receipt) {
	r.receipts = append(r.receipts, receipt)
}

func (r *rig) Assess(_ context.Context, request gate.Request) (gate.Assessment, error) {
	script := request.Action.Command.Script
	assessment := gate.Assessment{Summary: script, Taints: strings.Contains(script, "outside")}
	_ = assessment.Verdict.UnmarshalText([]byte(strings.Fields(script)[0])) // otherwise left unset
	if assessment.Verdict == classify.Confirm {
		assessment.Reason = classify.ReasonDelete
	}
	if r.extra != "" {
		assessment.Reasons = []classify.Reason{r.extra}
	}
	return assessment, nil
}

func (r *rig) Prepare(_ context.Context, request gate.Request, _ gate.Assessment) (gate.Prepared, error) {
	return gate.Prepared{State: []byte(`"prepared"`), NoBackup: strings.Contains(request.Action.Command.Script, "no-backup")}, nil
}

func (r *rig) Run(_ context.Context, job gate.Job) (action.Result, error) {
	script := job.Action.Command.Script
	switch {
	case strings.Contains(script, "escalates") && job.State == nil:
		return action.Result{}, &gate.EscalationError{Result: classify.Result{Verdict: classify.Routine, Reason: classify.ReasonSecret}}
	case strings.Contains(script, "stale"):
		return action.Result{}, gate.StaleError{Cause: errors.New("a file moved")}
	case strings.Contains(script, "panics"):
		panic("a bug")
	}
	r.ran = append(r.ran, script)
	if strings.Contains(script, "fails") {
		return action.Result{Failure: "The check failed."}, nil
	}
	return action.Result{Output: strings.Repeat(secret+" ", 5000)}, nil
}

func (r *rig) actor(who string) action.Actor {
	platform, person, _ := strings.Cut(who, ":")
	return action.Actor{Conversation: action.Conversation{Platform: platform, Person: person}, Role: r.config.People.Role(who), Origin: policy.Model}
}

func (r *rig) do(session action.Session, scripts ...string) action.Outcome {
	var plan action.Plan
	for _, script := range scripts {
		plan.Steps = append(plan.Steps, action.Action{Command: &action.Command{Script: script}})
	}
	if session == nil {
		session = r.Session(r.actor("chat:ann"), nil, nil)
	}
	return session.Do(r.t.Context(), plan)
}

func (r *rig) stored(id string) broker.Approval {
	approval, err := r.config.Broker.Get(r.t.Context(), id)
	if err != nil {
		r.t.Fatal(err)
	}
	return approval
}

// press approves as someone, and then tries to run the plan whatever the answer was.
func (r *rig) press(id, who string) error {
	err := r.Approve(r.t.Context(), id, r.actor(who))
	r.Execute(r.t.Context(), r.stored(id), r.Session(r.actor("chat:ann"), nil, nil))
	return err
}

func TestWhatRunsUnasked(t *testing.T) {
	for _, test := range []struct {
		scripts []string
		want    action.Status
		ran     int
	}{
		{[]string{"safe"}, action.Done, 1},
		{[]string{"routine"}, action.Done, 1},
		{[]string{"routine no-backup"}, action.Pending, 0},
		{[]string{"unjudged"}, action.Pending, 0},
		{[]string{"routine", "confirm"}, action.Pending, 0},
		{[]string{"safe", "forbidden"}, action.Refused, 0},
		{[]string{"routine fails", "routine"}, action.Failed, 1},
		{[]string{"safe escalates"}, action.Pending, 0},
		{[]string{"routine", "safe escalates"}, action.Failed, 1},
		{[]string{"safe panics"}, action.Failed, 0},
		{nil, action.Failed, 0},
	} {
		r := newRig(t, nil)
		if got := r.do(nil, test.scripts...); got.Status != test.want || len(r.ran) != test.ran {
			t.Errorf("%q: %s (%s) after running %q", test.scripts, got.Status, got.Message, r.ran)
		}
	}
}

func TestAWorkersTaintReachesItsTurnAndItsChangesDoNot(t *testing.T) {
	r := newRig(t, nil)
	scope := &gate.Scope{}
	scope.SetYolo(true)
	session := r.Session(r.actor("chat:ann"), scope, nil)
	if r.do(session, "confirm"); len(r.receipts) != 1 || r.receipts[0].Mark != audit.Yolo {
		t.Fatalf("receipts: %+v", r.receipts)
	}
	worker := session.Background("worker:web")
	if got := r.do(worker, "routine"); got.Status != action.Proposed {
		t.Errorf("the worker's change is %s", got.Status)
	}
	worker.Taint()
	if got := r.do(session, "routine"); got.Status != action.Pending || len(r.ran) != 1 {
		t.Errorf("the tainted change is %s, and %q ran", got.Status, r.ran)
	}
}

func TestSecretsAreHiddenBeforeOutputIsCut(t *testing.T) {
	r := newRig(t, nil)
	result := r.do(nil, "routine "+secret).Last()
	seen := result.Output + result.Summary + strings.Join(r.log, "\n") + r.receipts[0].Preview.Command
	if strings.Contains(seen, "horse") || !result.Truncated || len(result.Output) > action.ResultLimit {
		t.Errorf("truncated %t, %d bytes, log %q", result.Truncated, len(result.Output), r.log)
	}
}

func TestOnlyTheAskerApprovesAndOnlyOnce(t *testing.T) {
	r := newRig(t, nil)
	id := r.do(nil, "confirm").Approval
	for _, who := range []string{"chat:stranger", "chat:viewer", "chat:bob"} {
		if r.press(id, who) == nil || r.Deny(t.Context(), id, r.actor(who)) == nil || len(r.ran) > 0 {
			t.Fatalf("%s could answer", who)
		}
	}
	r.restart(nil)
	if err := r.press(id, "chat:ann"); err != nil {
		t.Fatal(err)
	}
	if r.press(id, "chat:ann") == nil || !slices.Equal(r.ran, []string{"confirm"}) || r.stored(id).Outcome.Status != action.Done {
		t.Errorf("ran %q and is %s", r.ran, r.stored(id).Outcome.Status)
	}
}

func TestTwoPerson(t *testing.T) {
	r := newRig(t, func(c *gate.Config) { c.TwoPerson = []classify.Reason{classify.ReasonDelete} })
	id := r.do(nil, "confirm").Approval
	if r.press(id, "chat:ann") == nil || r.press(id, "other:ann") == nil || len(r.ran) > 0 {
		t.Fatal("the asker was their own second admin")
	}
	if err := r.press(id, "chat:bob"); err != nil || len(r.ran) != 1 {
		t.Fatalf("%v, ran %q", err, r.ran)
	}
	r.restart(func(c *gate.Config) { c.People = roster("ann") })
	if got := r.do(nil, "confirm"); got.Status != action.Refused || !strings.Contains(got.Message, "second admin") {
		t.Errorf("alone: %+v", got)
	}
}

func TestAnApprovalLapsesWhenItsGroundsChange(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"observe mode":   func(r *rig) { r.restart(func(c *gate.Config) { c.Observe = true }) },
		"a second admin": func(r *rig) { r.restart(func(c *gate.Config) { c.TwoPerson = []classify.Reason{"delete"} }) },
		"a new reason":   func(r *rig) { r.extra = classify.ReasonAccess },
		"a demotion":     func(r *rig) { r.restart(func(c *gate.Config) { c.People = roster("bob") }) },
	} {
		r := newRig(t, nil)
		id := r.do(nil, "confirm").Approval
		change(r)
		if r.press(id, "other:ann") == nil || len(r.ran) > 0 || r.stored(id).Outcome.Status != action.Stale {
			t.Errorf("%s: ran %q and is %s", name, r.ran, r.stored(id).Outcome.Status)
		}
	}
	r := newRig(t, nil)
	id := r.do(nil, "confirm stale").Approval
	if _ = r.press(id, "chat:ann"); r.stored(id).Outcome.Status != action.Stale {
		t.Errorf("after a file changed it is %s", r.stored(id).Outcome.Status)
	}
}

func TestARestartNeverRunsAnApprovedPlan(t *testing.T) {
	r := newRig(t, nil)
	id := r.do(nil, "confirm").Approval
	if err := r.Approve(t.Context(), id, r.actor("chat:ann")); err != nil {
		t.Fatal(err)
	}
	r.restart(nil)
	if r.press(id, "chat:ann") == nil || len(r.ran) > 0 || r.stored(id).Outcome.Status != action.Interrupted {
		t.Errorf("ran %q and is %s", r.ran, r.stored(id).Outcome.Status)
	}
}

func TestUnansweredApprovalsExpire(t *testing.T) {
	r := newRig(t, func(c *gate.Config) { c.Broker = broker.New(storetest.Open(t), -time.Second) })
	pressed, ignored := r.do(nil, "confirm").Approval, r.do(nil, "confirm").Approval
	if r.press(pressed, "chat:ann") == nil || r.Sweep(t.Context()) != nil || len(r.ran) > 0 {
		t.Fatalf("ran %q", r.ran)
	}
	for _, id := range []string{pressed, ignored} {
		if got := r.stored(id).Outcome.Status; got != action.Expired {
			t.Errorf("it is %s", got)
		}
	}
}
