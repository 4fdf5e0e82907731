package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestJournalAndUndoInTheChat(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Write("app.ini", "workers = 2\n")
	for line, answer := range map[string]string{
		"/undo": "no change that can be undone", "/undo ../../etc": "8 hexadecimal digits", "/undo 00000000": "no such journal entry",
		"/journal": "changed nothing", "/journal x": "number of changes", "/keep": "No change is waiting",
	} {
		p.Admin.Send(line)
		p.Admin.Wait(answer)
	}

	p.Admin.Send("/run sed -i s/2/8/ app.ini")
	receipt := p.Admin.WaitButton("Undo")
	p.Viewer.Send("/journal")
	p.Viewer.Wait("telegram:1001 [auto]: done, can be undone", "sed -i s/2/8/ app.ini")
	p.Viewer.Send("/undo")
	p.Viewer.Wait("for admins")

	// An edit between the preview and the press makes the approval lapse.
	p.Admin.Press(receipt, "Undo")
	card := p.Admin.WaitButton("Approve")
	p.Write("app.ini", "workers = 9\n")
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("Lapsed: nothing ran")

	// Not even YOLO overwrites a later edit unseen.
	p.Admin.Send("/yolo on")
	p.Admin.Wait("YOLO is on")
	p.Model.On("take it back", llmtest.Call("journal", `{"operation": "list"}`), llmtest.Call("journal", `{"operation": "undo"}`), llmtest.Say("Taken back."))
	p.Admin.Send("take it back")
	card = p.Admin.WaitButton("Approve")
	harness.Contains(t, card.Text, "Edited again since", "-workers = 9", "+workers = 2")
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("Taken back.")
	harness.Contains(t, p.Read("app.ini"), "workers = 2")
	harness.Contains(t, p.Audit(), "restore "+p.Home+"/app.ini")

	p.Admin.Press(receipt, "Undo")
	p.Admin.Wait("has already been undone")
}

func TestAModelCannotUndoAnAccessChangeUnasked(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Write(".bashrc", "run-something\n")
	p.Admin.Send("/run sed -i 1d .bashrc")
	p.Admin.Press(p.Admin.WaitButton("Approve"), "Approve")
	p.Admin.WaitButton("Undo")
	p.Model.On("revert", llmtest.Call("journal", `{"operation": "undo"}`))
	p.Admin.Send("revert")
	harness.Contains(t, p.Admin.WaitButton("Approve").Text, "+run-something")
}

func TestUndoWithTheDaemonDown(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Write("app.ini", "workers = 2\n")
	for _, edit := range []string{"s/2/4/", "s/4/8/"} {
		p.Admin.Send("/run sed -i " + edit + " app.ini")
		p.Admin.WaitButton("Undo")
	}
	p.Stop()
	polls := len(p.Telegram.Calls("getUpdates"))

	stdout, _, err := p.Run("", "undo")
	if err == nil || p.Read("app.ini") != "workers = 8\n" {
		t.Errorf("it undid a change without an answer: %s", stdout)
	}
	stdout, stderr, err := p.Run("y\n", "undo")
	if err != nil || p.Read("app.ini") != "workers = 4\n" {
		t.Fatalf("%v: %s%s", err, stdout, stderr)
	}
	harness.Contains(t, stdout, "-workers = 8", "+workers = 4")

	harness.Must(t, os.WriteFile(p.ConfigFile, []byte("broken ["), 0o600))
	_, stderr, _ = p.Run("", "undo")
	harness.Contains(t, stderr, "--data-dir")
	if stdout, stderr, err = p.Run("", "undo", "--yes", "--data-dir", p.DataDir); err != nil || p.Read("app.ini") != "workers = 2\n" {
		t.Fatalf("%v: %s%s", err, stdout, stderr)
	}
	stdout, _, _ = p.Run("", "undo", "--list", "--data-dir", p.DataDir)
	if strings.Count(stdout, ": undone") != 2 || len(p.Telegram.Calls("getUpdates")) > polls+1 {
		t.Errorf("the journal is wrong, or Telegram was polled:\n%s", stdout)
	}
}

func TestACommandThatNeverEndsStepsAside(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Write("daemon.sh", "sleep 5 &\necho started\n")
	p.Write("serve.sh", "echo listening; touch up; sleep 300\n")
	p.Admin.Send("/run sh daemon.sh")
	p.Admin.Press(p.Admin.WaitButton("Approve"), "Approve")
	p.Admin.Wait("✓ Done")

	p.Model.On("serve", llmtest.Exec("sh serve.sh"), llmtest.Echo())
	p.Model.On("are you there", llmtest.Say("Here."))
	p.Admin.Send("serve")
	p.Admin.Press(p.Admin.WaitButton("Approve"), "Approve")
	chattest.Eventually(t, "the command to start", func() bool { return p.Exists("up") })
	p.Admin.Wait("sh serve.sh", "listening")
	p.Admin.Send("are you there")
	p.Admin.Wait("CONTINUING", "still running")
	p.Admin.Wait("Here.")

	p.Admin.Send("/stop")
	p.Admin.Wait("✗ Failed", "sh serve.sh", "stopped before it had finished")
}
