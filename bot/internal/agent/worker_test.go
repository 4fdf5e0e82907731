package agent

import (
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func (f *fixture) work(job Job, steps ...llmtest.Step) Report {
	f.t.Helper()
	f.model.Script(steps...)
	report, err := f.Work(f.t.Context(), f.session, job)
	if err != nil {
		f.t.Fatal(err)
	}
	return report
}

func TestAWorkerReadsProposesAndRemembers(t *testing.T) {
	eachProtocol(t, func(t *testing.T, f *fixture) {
		f.tools = append(f.tools, replying("private", action.CoreGroup, "for the main agent"))
		job := Job{Name: "worker:web-1", Remember: true, System: "You check web-1.", Task: "why slow?", Tools: []action.Tool{execTool(), replying("extra", "web", "")}}
		report := f.work(job, llmtest.Together(llmtest.Exec("top"), llmtest.Exec("ask restart"), llmtest.Call("private", "{}")), llmtest.Say("Swap."))
		request := f.model.Last()
		wantEach(t, request.Results(), "ran top", "PROPOSED", "no tool named")
		wantEach(t, request.Tools, "execute_command", "extra")
		wantEach(t, report.Proposals, "ask restart")
		f.wantAsked()
		if report.Text != "Swap." || report.Incomplete || request.Model != "cheap" || !strings.HasPrefix(request.System, job.System) || !f.session.tainted {
			t.Errorf("report = %+v from %s, tainted = %v", report, request.Model, f.session.tainted)
		}

		f.restart()
		if f.work(job, llmtest.Say("Still.")); !f.model.Last().Contains("Swap.") {
			t.Error("the name did not continue its history")
		}
		job.Remember = false
		if f.work(job, llmtest.Say("Afresh.")); f.model.Last().Contains("Swap.") || f.remembered().Contains("Swap.") {
			t.Error("the worker's history leaked")
		}
	})
}

func TestWorkerLimits(t *testing.T) {
	f := oneProtocol(t)
	job := Job{Name: "worker:a", Remember: true, Task: "look", Tools: f.tools, MaxSteps: 1}
	report := f.work(job, llmtest.Exec("ls"), llmtest.Do(func(llmtest.Request) llmtest.Step {
		if _, err := f.Work(t.Context(), f.session, job); err == nil || !strings.Contains(err.Error(), "still at work") {
			t.Errorf("a second job of the same name: %v", err)
		}
		return llmtest.Say("Partly.")
	}))
	if !report.Incomplete || !strings.HasPrefix(report.Text, "Partly.") {
		t.Errorf("at the step limit: %+v", report)
	}
	job.Timeout = 20 * time.Millisecond
	if report := f.work(job, llmtest.Hang()); !report.Incomplete || !strings.Contains(report.Text, "time limit") {
		t.Errorf("at the time limit: %+v", report)
	}
}
