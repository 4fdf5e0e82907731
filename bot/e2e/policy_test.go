package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestViewersAndObserveModeOnlyRead(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoModel: true, Config: "[security]\nobserve = true"})
	p.Viewer.Send("/run echo hello")
	p.Viewer.Wait("hello")
	p.Viewer.Send("/run touch by-viewer")
	p.Viewer.Wait("Refused", "Viewers")
	p.Viewer.Send("/yolo on")
	p.Viewer.Wait("for admins")
	p.Admin.Send("/yolo on")
	p.Admin.Wait("YOLO is on")
	p.Admin.Send("/run touch by-admin")
	p.Admin.Wait("Refused", "observe mode")
	if p.Exists("by-viewer") || p.Exists("by-admin") {
		t.Error("a change ran")
	}
	p.Viewer.Send("/history")
	harness.Lacks(t, p.Viewer.Wait("[BLOCKED] touch by-viewer").Text, "by-admin")
}

func TestYoloSparesPipeItselfAndEndsWithARestart(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoModel: true})
	p.Write("a/x", "")
	p.Write("b/x", "")
	p.Admin.Send("/yolo on")
	p.Admin.Wait("YOLO is on")
	p.Admin.Send("/run rm -r " + p.Home + "/a")
	p.Admin.Wait("Done", "[yolo]")
	p.Admin.Send("/run echo '# note' >> " + p.ConfigFile)
	p.Admin.Press(p.Admin.WaitButton("Deny"), "Deny")
	p.Admin.Wait("Denied by")
	p.Stop()
	p.Serve()
	p.Admin.Send("/run rm -r " + p.Home + "/b")
	p.Admin.WaitButton("Approve")
	if p.Exists("a") || !p.Exists("b") {
		t.Errorf("a exists: %t, b exists: %t", p.Exists("a"), p.Exists("b"))
	}
}

func TestAfterADenyEvenRoutineWorkAsks(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Write("logs/a.txt", "text")
	p.Model.On("tidy", llmtest.Exec("rm -r "+p.Home+"/logs"), llmtest.Exec("rm logs/a.txt"), llmtest.Say("Leaving it."))
	p.Admin.Send("tidy up")
	p.Admin.WaitButton("Approve")
	p.Admin.Send("no")
	p.Admin.Press(p.Admin.Wait("Approval needed", "rm logs/a.txt", "denied something earlier"), "Deny")
	p.Admin.Wait("Leaving it.")
	harness.Contains(t, p.Read("logs/a.txt"), "text")
}

func TestStopKillsTheWholeCommand(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Write("slow.sh", "sleep 200 &\necho $! > child.tmp\nmv child.tmp child\nwait\n")
	p.Model.On("slow", llmtest.Exec("bash slow.sh"))
	p.Model.On("again", llmtest.Say("Still here."))
	p.Admin.Send("do the slow thing")
	p.Admin.Press(p.Admin.WaitButton("Approve"), "Approve")
	chattest.Eventually(t, "the command to start", func() bool { return p.Exists("child") })
	pid, err := strconv.Atoi(strings.TrimSpace(p.Read("child")))
	harness.Must(t, err)
	p.Admin.Send("/stop")
	p.Admin.Wait("Stopped.")
	chattest.Eventually(t, "the child to die", func() bool {
		stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
	p.Admin.Send("hello again")
	p.Admin.Wait("Still here.")
}

func TestAConversationOutlivesARestartUntilNew(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Write("site/index.txt", "")
	p.Model.On("the codeword is walnut", llmtest.Call("change_directory", `{"path": "site"}`), llmtest.Say("Noted."))
	p.Model.On("where are we", llmtest.Exec("pwd"), llmtest.Echo())
	p.Admin.Send("the codeword is walnut")
	p.Admin.Wait("Noted.")
	p.Stop()
	p.Serve()
	p.Admin.Send("where are we?")
	p.Admin.Wait("The tools said", p.Home+"/site")
	if !p.Model.Last().Contains("walnut") {
		t.Error("the history was lost")
	}
	p.Admin.Send("/new")
	p.Admin.Send("where are we?")
	harness.Lacks(t, p.Admin.Wait("The tools said", p.Home).Text, "/site")
	if p.Model.Last().Contains("walnut") {
		t.Error("/new kept the history")
	}
}
