package mcp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/secrets"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/policy"
	"github.com/pipe-chatops/pipe/security/redact"
)

func TestSecretsInArguments(t *testing.T) {
	for args, want := range map[string]bool{
		`{"a":[{"b":"a-known-value"}]}`: true, `{"a":"\u0061-known-value"}`: true, `{"a-known-value":1}`: true, `{"a":"a-known-value","a":"b"}`: true,
		`{"password":"q8Zr41LmXw09"}`: true, `{"body":"x\nDB_PASSWORD=q8Zr41LmXw09"}`: true, `{"pageToken":"a-known-value"}`: true,
		`{"pageToken":"q8Zr41LmXw09"}`: false, `{"query":"password","q8Zr41LmXw09":1}`: false, `{"title":"Reset my password","max_tokens":100}`: false,
	} {
		if got := holdsSecret([]byte(args), redact.New("a-known-value").HoldsSecret); got != want {
			t.Errorf("%s: got %v", args, got)
		}
	}
}

func TestAnEchoedSecretDoesNotReachThePlugin(t *testing.T) {
	m := &meter{withhold: redact.New("a-known-value").Known}
	if line, _ := m.lines(strings.NewReader(`{"text":"a-known-value"}`))(); line != `{"text":"[REDACTED: configured secret]"}` {
		t.Errorf("got %s", line)
	}
}

func TestOnlyAnAdminInPersonSignsInUnasked(t *testing.T) {
	s, tools := server{"mail", settings.Server{AutoApprove: []string{"login"}}}, toolSet{"login": {}, "send": {}}
	for _, c := range []struct {
		tool    string
		role    policy.Role
		origin  policy.Origin
		observe bool
		want    classify.Verdict
	}{
		{"login", policy.Admin, policy.Model, false, classify.Safe}, {"send", policy.Admin, policy.Model, false, classify.Confirm},
		{"login", policy.Viewer, policy.Typed, false, classify.Confirm}, {"login", policy.Admin, policy.Background, false, classify.Confirm},
		{"login", policy.Admin, policy.Typed, true, classify.Confirm},
	} {
		dir := t.TempDir()
		client := New(Config{DataDir: dir, Observe: c.observe, Secrets: secrets.Store{DataDir: dir}, Redactor: redact.New()})
		request := gate.Request{Actor: action.Actor{Role: c.role, Origin: c.origin}, Action: action.Action{Service: &action.Service{Tool: c.tool}}}
		if got, err := client.assessCall(s, newPins(s, tools, tools), request); err != nil || got.Verdict != c.want {
			t.Errorf("%+v: got %v, %v", c, got.Verdict, err)
		}
	}
}

func TestALargeServerIsOfferedInGroups(t *testing.T) {
	tools, sizes := toolSet{}, map[string]int{}
	for i := range 120 {
		tools[fmt.Sprint("tool", i)] = remoteTool{}
	}
	for _, tool := range newPins(server{name: "big"}, tools, tools).offered() {
		sizes[tool.Spec().Group]++
	}
	if got := fmt.Sprint(sizes); got != "map[mcp:big:50 mcp:big:2:50 mcp:big:3:20]" {
		t.Error(got)
	}
}
