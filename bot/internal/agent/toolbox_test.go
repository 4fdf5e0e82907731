package agent

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestGroupsLoadOnDemandAndStay(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		f.tools = append(f.tools, replying("web_search", "web", "found"), replying("reminder", "schedule", "set"), replying("vibe", "memory", ""))
		f.say("go", llmtest.Call(loaderName, `{"groups":["web","wbe"]}`), llmtest.Call("reminder", "{}"), llmtest.Say("ok"))
		requests := f.model.Requests()
		wantEach(t, requests[0].Tools, "execute_command", loaderName)
		if !requests[0].Contains("memory (vibe), schedule (reminder), web (web_search)") {
			t.Errorf("the groups are not listed: %s", requests[0].Raw)
		}
		wantEach(t, requests[1].Results(), "Loaded web (web_search)\nThere is no group named \"wbe\"")
		wantEach(t, requests[2].Results(), "set")
		f.restart()
		wantEach(t, f.remembered().Tools, "execute_command", loaderName, "reminder", "web_search")
	})
}

func TestTheFirstRequestStaysSmall(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		for i := range 1000 {
			tool := replying(fmt.Sprint("tool_", i), fmt.Sprint("plugin-", i/2), "")
			if i%2 == 0 {
				tool.spec.Group = action.CoreGroup
			}
			tool.spec.Description = strings.Repeat("A long <description>. ", 10)
			f.tools = append(f.tools, tool)
		}
		f.session.yolo = true
		f.options.Host = func() string { return strings.Repeat("host ", 200) }
		f.say("go", llmtest.Call(loaderName, "{}"), llmtest.Call(loaderName, `{"groups":["other","plugin-499"]}`), llmtest.Say("ok"))
		requests := f.model.Requests()
		t.Logf("the first request has %d bytes", len(requests[0].Raw))
		if len(requests[0].Raw) >= 12_000 {
			t.Error("that is not under 12 KB")
		}
		wantEach(t, requests[1].Results(), "plugin-499 (tool_999)")
		if tools := requests[2].Tools; len(tools) != maxDeclared || !slices.Contains(tools, "tool_999") {
			t.Errorf("%d tools are declared", len(tools))
		}
	})
}

func TestUnfitToolsAreLeftOut(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		broken := replying("broken", action.CoreGroup, "")
		broken.spec.Schema = []byte(`{"type":`)
		f.tools = append(f.tools, broken)
		for _, name := range []string{"", "has space", "9lives", strings.Repeat("n", 65), loaderName, "execute_command"} {
			f.tools = append(f.tools, replying(name, action.CoreGroup, "shadowed"))
		}
		f.say("go", llmtest.Exec("ls"), llmtest.Say("ok"))
		wantEach(t, f.model.Last().Tools, "execute_command")
		f.wantAsked("ls")
	})
}
