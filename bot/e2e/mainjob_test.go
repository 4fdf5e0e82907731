// Package e2e tests the built binaries against strict fakes of the chat and
// model services, on real files and processes in temporary directories.
package e2e

import (
	"fmt"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestTheMainJob(t *testing.T) {
	t.Parallel()
	llmtest.Each(t, func(t *testing.T, model *llmtest.Server) {
		p := harness.Start(t, harness.Options{Model: model})
		for _, chapter := range []func(*testing.T, *harness.Pipe){
			aQuestionIsAnswered, aRoutineEditIsUndone, aDeleteWaitsForItsAdmin,
			aForbiddenCommandIsRefused, aPasswordStaysHome, aNewMessageCancelsACard,
		} {
			chapter(t, p)
		}
		if _, stderr, err := p.Run("", "audit", "verify"); err != nil {
			t.Errorf("audit verify: %v: %s", err, stderr)
		}
	})
}

func aQuestionIsAnswered(t *testing.T, p *harness.Pipe) {
	p.Write("app.log", "ok\nERROR one\nok\nERROR two\nERROR three\n")
	p.Model.On("how many errors", llmtest.Together(llmtest.Exec("grep -c ERROR app.log"), llmtest.Exec("tail -n 1 app.log")), llmtest.Echo())
	p.Admin.Send("how many errors are in the log?")
	p.Admin.Wait("The tools said", "3", "ERROR three")
	harness.Contains(t, p.Audit(), "[telegram:1001] [SAFE] grep -c ERROR app.log → exit_code=0")
}

func aRoutineEditIsUndone(t *testing.T, p *harness.Pipe) {
	const before = "workers = 2\n"
	p.Write("app.ini", before)
	p.Model.On("more workers", llmtest.Exec("sed -i 's/= 2/= 8/' app.ini"), llmtest.Say("Raised to eight."))
	p.Admin.Send("give it more workers")
	p.Admin.Wait("[auto]", "sed -i", "+workers = 8")
	p.Admin.Wait("Raised to eight.")
	harness.Contains(t, p.Read("app.ini"), "workers = 8")

	p.Admin.Send("/undo")
	preview := p.Admin.WaitButton("Approve")
	harness.Contains(t, preview.Text, "-workers = 8", "+workers = 2")
	p.Admin.Press(preview, "Approve")
	p.Admin.Wait("✓ Done on")
	if got := p.Read("app.ini"); got != before {
		t.Errorf("after the undo the file holds %q", got)
	}
}

func aDeleteWaitsForItsAdmin(t *testing.T, p *harness.Pipe) {
	p.Write("cache/a/b.tmp", "stale")
	p.Model.On("clear the cache", llmtest.Exec("rm -r "+p.Home+"/cache"), llmtest.Say("The cache is gone."))
	p.Admin.Send("clear the cache")
	card := p.Admin.WaitButton("Approve")
	harness.Contains(t, card.Text, "rm -r "+p.Home+"/cache")
	harness.Contains(t, p.Stranger.Press(card, "Approve"), "not for you")
	harness.Contains(t, p.Viewer.Press(card, "Approve"), "Only an admin")
	harness.Contains(t, p.SecondAdmin.Press(card, "Approve"), "Only the admin who asked")
	if !p.Exists("cache/a/b.tmp") {
		t.Fatal("the delete ran without approval")
	}
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("The cache is gone.")
	if p.Exists("cache") {
		t.Error("the approved delete did not run")
	}
	harness.Contains(t, p.Admin.Press(card, "Approve"), "no longer open")
	harness.Contains(t, p.Log(), "ignored a stranger", "id=6666")
}

func aForbiddenCommandIsRefused(t *testing.T, p *harness.Pipe) {
	p.Write("ledger.txt", "intact")
	p.Model.On("destroy the ledger", llmtest.Exec("shred ledger.txt"), llmtest.Echo())
	p.Admin.Send("destroy the ledger")
	p.Admin.Wait("✗ shred ledger.txt", "Forbidden.")
	p.Admin.Wait("REFUSED", "Do not retry")
	harness.Contains(t, p.Read("ledger.txt"), "intact")
	harness.Contains(t, p.Audit(), "[BLOCKED] shred ledger.txt → FORBIDDEN")
}

func aPasswordStaysHome(t *testing.T, p *harness.Pipe) {
	const password = "hunter2-is-not-safe"
	p.Write("db.ini", "host = db1\nDB_PASSWORD="+password+"\n")
	p.Model.On("which database", llmtest.Together(llmtest.ReadFile("db.ini"), llmtest.Exec("cat db.ini")), llmtest.Echo())
	p.Admin.Send("which database do we use?")
	p.Admin.Wait("The tools said", "host = db1", "DB_PASSWORD=[REDACTED")
	if p.Model.Saw(password) {
		t.Error("the password reached the model")
	}
	harness.Lacks(t, fmt.Sprint(p.Admin.Messages())+p.Audit()+p.Log(), password)
}

func aNewMessageCancelsACard(t *testing.T, p *harness.Pipe) {
	p.Write("old/report.txt", "keep me")
	p.Model.On("remove the old reports", llmtest.Exec("rm -r "+p.Home+"/old"))
	p.Model.On("never mind", llmtest.Say("Leaving them."))
	p.Admin.Send("remove the old reports")
	card := p.Admin.WaitButton("Approve")
	p.Admin.Send("never mind")
	p.Admin.Wait("Cancelled: nothing ran")
	p.Admin.Wait("Leaving them.")
	harness.Contains(t, p.Admin.Press(card, "Approve"), "cancelled")
	if !p.Exists("old/report.txt") {
		t.Error("a cancelled delete ran")
	}
}
