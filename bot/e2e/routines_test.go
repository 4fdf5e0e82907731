package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestARoutineAsksOnlyReadsAndMakesUpForDowntimeOnce(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: "timezone = \"Asia/Tokyo\"\n[report]\nat = \"off\"\nwelcome = false"})
	p.Admin.Send("/target add here local")
	p.Admin.Press(p.Admin.WaitButton("Approve"), "Approve")
	p.Admin.Wait("Done")
	p.Admin.Send("/yolo on")
	p.Admin.Wait("YOLO is on")

	// The hour is half a day away, so only the downtime below makes it fire.
	task := "Check the backups. " + strings.Repeat("Carefully. ", 50) + "The last words."
	add := fmt.Sprintf(`{"operation": "add", "name": "backups", "schedule": "0 %d * * *", "task": %q, "target": "here"}`, (time.Now().UTC().Hour()+9+12)%24, task)
	useTool(p, p.Viewer, "routine_manage", add)
	p.Viewer.Wait("tools said", "Only an admin")
	useTool(p, p.Admin, "routine_manage", strings.Replace(add, `"here"`, `"nowhere"`, 1))
	p.Admin.Wait("tools said", "nowhere")
	useTool(p, p.Admin, "routine_manage", add)
	p.Admin.Press(p.Admin.Wait("Approval needed", task, ":00 JST"), "Approve")
	p.Admin.Wait("tools said", "journal entry")
	harness.Contains(t, p.Model.Last().System, "JST")

	run := func(command string) llmtest.Step { return llmtest.Call("run", fmt.Sprintf(`{"command": %q}`, command)) }
	p.Model.On("Check the backups", run("echo looked"), run("touch "+p.Home+"/changed"), llmtest.Say("The dump is stale.\nSTATUS: PROBLEM"))
	p.Stop()
	lastWeek := time.Now().AddDate(0, 0, -7)
	harness.Must(t, os.Chtimes(p.DataDir+"/routines/backups.toml", lastWeek, lastWeek))
	p.Serve()
	report := p.Admin.Wait("Routine backups: problem", "On here", "The dump is stale.", "Proposed, and not run", "touch ")
	p.Kill()
	p.Serve()
	p.Viewer.Send("/routines")
	p.Viewer.Wait("Last: problem", "JST")
	p.Viewer.Send("/report")
	p.Viewer.Wait("Routine backups: problem")
	if runs := strings.Count(p.Audit(), "[routine:backups@telegram:1001] [SAFE] @here echo looked"); runs != 1 || p.Exists("changed") {
		t.Errorf("it ran %d times; changed: %t\n%s", runs, p.Exists("changed"), p.Audit())
	}

	p.Model.On("reported a problem", llmtest.Exec("touch fixed"))
	p.Admin.Press(report, "Fix it")
	p.Admin.Wait("Approval needed", "touch fixed", "text from outside")
	p.Admin.Send("/routines run backups")
	p.Admin.Wait("Routine backups: problem.", "The dump is stale.")
	p.Admin.Send("/routines remove backups")
	p.Admin.Wait("Done", "remove the routine backups")
	p.Admin.Send("/routines")
	p.Admin.Wait("no routines")
}

func TestRemindersOutliveACrash(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	useTool(p, p.Admin, "reminder", `{"operation": "add", "when": "2d", "text": "renew <b>the</b> domain"}`)
	set := p.Admin.Wait("Reminder 1 is set", "renew <b>the</b> domain")
	p.Admin.Wait("tools said")
	p.Kill()
	p.Serve()
	p.SecondAdmin.Send("/reminders cancel 1")
	p.SecondAdmin.Wait("no reminder 1")
	p.Admin.Send("/reminders")
	p.Admin.Wait("Your reminders", "renew")
	p.Admin.Press(set, "Cancel")
	p.Admin.Wait("Reminder 1 is cancelled")

	p.Model.On("later", llmtest.Call("reminder", `{"operation": "add", "when": "1s", "task": "Count the widgets"}`), llmtest.Say("Will do."))
	p.Model.On("Count the widgets", llmtest.Call("run", `{"command": "expr 40 + 2"}`), llmtest.Echo())
	p.Admin.Send("look later")
	p.Admin.Wait("⏰ Reminder", "Count the widgets", "42")
}
