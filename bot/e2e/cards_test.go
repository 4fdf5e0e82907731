package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestAnApprovalCoversOnlyThePathsOnItsCard(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoModel: true})
	p.Write("a.log", "")
	p.Admin.Send("/run rm *.log")
	card := p.Admin.WaitButton("Approve")
	p.Write("b.log", "the only copy")
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("Lapsed: nothing ran", "b.log")

	link := p.Home + "/link"
	harness.Must(t, os.Symlink("a.log", link))
	p.Admin.Send("/run echo x > link; uptime -s; ./unknown")
	card = p.Admin.WaitButton("Approve")
	harness.Must(t, os.Remove(link))
	harness.Must(t, os.Symlink("b.log", link))
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("Lapsed: nothing ran", "./unknown")
	harness.Contains(t, p.Read("b.log"), "the only copy")
}

func TestRedactionHidesNoCommand(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{})
	p.Admin.Send("/run echo API_TOKEN=hunter2;mkdir made")
	harness.Contains(t, p.Admin.WaitButton("Undo").Text, ";mkdir made")
	p.Admin.Send("/journal")
	p.Admin.Wait("The latest changes", ";mkdir made")
	harness.Contains(t, p.Audit(), ";mkdir made")
	harness.Lacks(t, p.Audit(), "hunter2")

	p.Model.On("set it up", llmtest.Call("write_file", `{"path": ".bashrc", "content": "API_TOKEN=hunter2;unseen\npassword: hunter3\n"}`))
	p.Admin.Send("set it up")
	card := p.Admin.WaitButton("Approve").Text
	harness.Contains(t, card, ";unseen")
	harness.Lacks(t, card, "hunter2", "hunter3")
}

func TestTheTerminalSaysThingsOnceAndHelpsWithSlips(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true})
	p.Write("sub/file", "")
	screen := p.Type("/stauts", "/help undo", "/run cd sub", "/run ls", "/run ./missing", "yes", "/history")
	harness.Contains(t, screen, "Did you mean /status?", "/undo [ID]", "Now in", "\nfile\n", " (UTC)\n", " [SAFE] ls")
	for _, once := range []string{"Approved by", "It exited with code 127."} {
		if count := strings.Count(screen, once); count != 1 {
			t.Errorf("%q is shown %d times in:\n%s", once, count, screen)
		}
	}
}

func TestReadingASecretIsNotTheLastChange(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true})
	p.Write(".env", "A=1\n")
	screen := p.Type("/run mkdir made", "/run cat .env", "yes", "/undo", "no")
	harness.Contains(t, screen, "A=1", ": mkdir made")
	harness.Lacks(t, screen, "A later one stays")
}
