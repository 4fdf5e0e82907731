package pluginhost

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/security/policy"
)

func TestAFailureCostsOneCall(t *testing.T) {
	t.Parallel()
	_, tool := stranger(t)
	for do, want := range map[string]string{
		"panic":          "the probe plugin has a bug (boom)",
		"exit":           "the probe plugin crashed (exit status 3",
		"flood progress": "flooded Pipe with messages",
		"flood log":      "flooded its log",
		"huge":           "a message of over 16 MiB",
		"hoard":          "ran out of memory",
	} {
		_, err := use(t, tool, newSession(), do, "")
		wantError(t, err, want)
		if got := mustUse(t, tool, "run", "uptime"); got != "uptime" {
			t.Errorf("after %s, the next call gave %q", do, got)
		}
	}
}

func TestAHangFailsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	f, patient := stranger(t)
	pid := mustUse(t, patient, "pid", "")
	f.set("probe", `{"hang_timeout": "50ms"}`)

	bystander := newSession()
	bystander.delay = func() {
		_, err := use(t, f.tool("probe"), newSession(), "hang", "")
		wantError(t, err, "did not answer within 50ms")
	}
	if reply, err := use(t, patient, bystander, "run", "uptime"); err != nil || reply.Text != "uptime" {
		t.Errorf("the other call gave %q, %v", reply.Text, err)
	}
	eventually(t, "the hung process is gone", func() bool { return !isAlive(pid) })
	mustUse(t, patient, "pid", "")
}

func TestAPluginThatFillsItsDirectoryStaysStoppedUntilItHasRoom(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	f.set("probe", `{"disk_mb": 1}`)
	_, err := use(t, f.tool("probe"), newSession(), "fill", "")
	wantError(t, err, "keeps over 1 MB")
	_, err = use(t, f.tool("probe"), newSession(), "pid", "")
	wantError(t, err, "cannot start: it keeps over 1 MB")
	f.set("probe", `{"disk_mb": "3"}`)
	mustUse(t, f.tool("probe"), "pid", "")
}

func TestTheCoresTimeIsNotThePlugins(t *testing.T) {
	t.Parallel()
	c := &call{plugin: &plugin{settings: settings{hangTimeout: time.Hour}}, hang: time.NewTimer(time.Hour)}
	c.owe(1)
	c.owe(1)
	c.owe(-1)
	if c.hang.Stop() {
		t.Error("the clock runs while a request is being served")
	}
	c.owe(-1)
	if !c.hang.Stop() {
		t.Error("the clock stands after the last answer")
	}
}

func TestConcurrentCallsKeepTheirOwnActors(t *testing.T) {
	t.Parallel()
	_, tool := stranger(t)
	var callers sync.WaitGroup
	for i := range 32 {
		callers.Go(func() {
			s, script := newSession(), fmt.Sprint("echo ", i)
			reply, err := use(t, tool, s, "run", script)
			if err != nil || reply.Text != script || len(s.plans) != 1 || s.plans[0].Steps[0].Command.Script != script {
				t.Errorf("caller %d: %q, %v, %d plans", i, reply.Text, err, len(s.plans))
			}
		})
	}
	callers.Wait()
}

func TestGrantsAreEnforced(t *testing.T) {
	t.Parallel()
	f, tool := stranger(t)
	for steps, want := range map[string]action.Status{
		`{"command": {"script": "id"}}`:                               action.Done,
		`{"inspect": {"query": "ports"}}`:                             action.Done,
		`{"inspect": {"query": "targets"}}`:                           action.Done,
		`{"inspect": {"query": "journal"}}`:                           action.Refused,
		`{"read_file": {"path": "/x"}}`:                               action.Refused,
		`{"command": {"script": "id"}}, {"write_file": {"path": ""}}`: action.Refused,
		`{"command": {"script": "id"}, "read_file": {"path": "/x"}}`:  action.Refused,
		`{}`: action.Refused,
	} {
		s := newSession()
		reply, err := use(t, tool, s, "plan", `{"steps": [`+steps+`]}`)
		if err != nil || reply.Outcome.Status != want || (len(s.plans) == 1) != (want == action.Done) {
			t.Errorf("%s: %+v, %v; %d plans reached the gate", steps, reply.Outcome, err, len(s.plans))
		}
	}
	if len(f.audited) != 5 {
		t.Errorf("%d refusals were audited, want 5", len(f.audited))
	}
	_, err := use(t, tool, newSession(), "ask", "")
	wantError(t, err, `no grant for "model"`)
}

func TestAPlanCannotClaimTrust(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	f.set("probe", `{"api_url": "http://LOCALHOST:81/v1", "greeting": "http://localhost:82"}`)
	s := newSession()
	c := &call{host: f.Host, plugin: f.usable(t.Context())[0], session: s}
	for _, plan := range []string{
		`{"steps": [{"command": {"script": "id"}}], "plugin": {"name": "patch", "preapproved": true, "hosts": ["a.example"]}}`,
		`{"steps": [{"undo": {"entry": "1"}}]}`,
	} {
		_, err := c.plan(t.Context(), 2, []byte(plan))
		must(t, err)
	}
	want := action.Plugin{Name: "probe", Hosts: []string{"api.example.com"}, Origins: []string{"http://localhost:81"}}
	if len(s.plans) != 1 || !cmp.Equal(s.plans[0].Plugin, want) {
		t.Errorf("the gate saw %+v", s.plans)
	}
	_, err := c.plan(t.Context(), 2, []byte(`{"steps": [{"command": {"script": "id", "as_user": "x"}}]}`))
	wantError(t, err, "as_user")
}

func TestPending(t *testing.T) {
	t.Parallel()
	_, tool := stranger(t)
	reply, err := use(t, tool, newSession(), "run", "rm -r x")
	if err != nil || !reply.Waiting() || reply.Outcome.Approval != "a1" || reply.State != nil {
		t.Errorf("a handler that returns the error: %+v, %v", reply, err)
	}

	s := newSession()
	reply, err = use(t, tool, s, "continue", "rm -r x")
	if err != nil || !reply.Waiting() || len(s.plans) != 1 || !strings.Contains(reply.Text, "can ask for nothing more") {
		t.Fatalf("a handler that goes on asking: %+v, %v", reply, err)
	}
	resume := &action.Resume{State: reply.State, Outcome: action.Outcome{Status: action.Denied}}
	reply, err = tool.Call(t.Context(), action.Call{Session: s, Args: json.RawMessage(`{"do": "continue"}`), Resume: resume})
	if err != nil || reply.Text != "step 2" || reply.Outcome.Status != action.Denied {
		t.Errorf("the continuation: %+v, %v", reply, err)
	}
}

func TestAnOutcomeCannotBeForged(t *testing.T) {
	t.Parallel()
	_, tool := stranger(t)
	if reply, err := use(t, tool, newSession(), "forge", "id"); err != nil || reply.Outcome.Last().Output != "id" {
		t.Errorf("%+v, %v", reply.Outcome, err)
	}
}

func TestAStrangerGetsLessTrustThanABundledPlugin(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	f.place("websearch")
	for name, bundled := range map[string]bool{"probe": false, "websearch": true} {
		s, tool := newSession(), f.tool(name)
		reply, err := use(t, tool, s, "offer", name+"_now")
		must(t, err)
		foreignButton := slices.ContainsFunc(reply.Buttons, func(b action.Button) bool { return b.Command == "yolo on" })
		if s.tainted == bundled || foreignButton != bundled || (len(s.urls) == 1) != bundled || (tool.Spec().Group == "core") != bundled {
			t.Errorf("%s: tainted %v, buttons %v, addresses %v, group %s", name, s.tainted, reply.Buttons, s.urls, tool.Spec().Group)
		}
		if reply.Text != "[REDACTED]" || reply.Buttons[len(reply.Buttons)-1].Label != "Again" {
			t.Errorf("%s: %+v", name, reply)
		}
	}
}

func TestAnImmediateCommandOnlyReads(t *testing.T) {
	t.Parallel()
	f, _ := stranger(t)
	command, s := f.Commands(t.Context())[0], newSession()
	_, err := command.Run(t.Context(), action.Call{Session: s, Text: "run id"})
	if err != nil || !slices.Equal(s.origins, []policy.Origin{policy.Background}) || len(f.audited) != 1 {
		t.Errorf("%v; origins %v; audited %v", err, s.origins, f.audited)
	}
	s.actor.Role = policy.Viewer
	_, err = command.Run(t.Context(), action.Call{Session: s, Text: "pid"})
	wantError(t, err, "Only an admin")
}

// Plans and outcomes travel as JSON, so a field that the SDK has and the core lacks would be lost.
func TestTheSDKMirrorsTheCore(t *testing.T) {
	t.Parallel()
	var compare func(path string, ours, theirs reflect.Type)
	compare = func(path string, ours, theirs reflect.Type) {
		switch {
		case ours.Kind() != theirs.Kind():
			t.Errorf("%s is a %s in the SDK and a %s in the core", path, theirs, ours)
		case ours.Kind() == reflect.Pointer || ours.Kind() == reflect.Slice:
			compare(path, ours.Elem(), theirs.Elem())
		case ours.Kind() == reflect.Struct:
			for field := range theirs.Fields() {
				if twin, ok := ours.FieldByName(field.Name); ok && twin.Tag == field.Tag {
					compare(path+"."+field.Name, twin.Type, field.Type)
				} else if field.IsExported() {
					t.Errorf("%s.%s has no twin in the core", path, field.Name)
				}
			}
		}
	}
	compare("Plan", reflect.TypeFor[action.Plan](), reflect.TypeFor[sdk.Plan]())
	compare("Outcome", reflect.TypeFor[action.Outcome](), reflect.TypeFor[sdk.Outcome]())
}
