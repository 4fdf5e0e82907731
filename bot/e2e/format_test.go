package e2e

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

// A fixture is what a release left in its data directory. It is never rewritten.
var newFixture = flag.String("new-fixture", "", "write today's data format to testdata/`NAME`")

// The retention is long so that the fixtures' conversations do not age out.
const fixtureConfig = "[conversations]\nretention_days = 3650\n[webhook]\nlisten = \":0\"\ntoken = \"hook-token-1\"\n"

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	t.Parallel()
	if *newFixture != "" {
		writeFixture(t, filepath.Join("testdata", *newFixture))
	}
	fixtures, _ := filepath.Glob("testdata/format-*")
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			p := harness.New(t, harness.Options{Config: fixtureConfig})
			harness.Must(t, os.CopyFS(p.DataDir, os.DirFS(fixture)))
			p.Model.On("", llmtest.Say("Still here."))
			p.Serve()
			for command, want := range map[string]string{
				"/journal 50": "sed -i s/2/8/ app.ini", "/history 100": "sed -i s/2/8/ app.ini", "/server": "The shop runs on port 8000",
				"/skills": "rotate", "/targets": "web-1", "/routines": "leap-day", "/news": "The backup failed", "/notifications": "22:00",
			} {
				p.Admin.Send(command)
				p.Admin.Wait(want)
			}
			p.Admin.Send("what was the codeword?")
			p.Admin.Wait("Still here.")
			if !p.Model.Last().Contains("walnut") {
				t.Error("the conversation was lost")
			}
			backups, _ := filepath.Glob(filepath.Join(p.DataDir, "journal", "*", "*"))
			var saved string
			for _, backup := range backups {
				content, _ := os.ReadFile(backup)
				saved += string(content)
			}
			harness.Contains(t, saved, "workers = 2\n")
			tokens, _, err := p.Run("", "token", "list")
			harness.Must(t, err)
			harness.Contains(t, tokens, "ci", "admin")
			_, _, err = p.Run("", "audit", "verify")
			harness.Must(t, err)
		})
	}
}

func writeFixture(t *testing.T, to string) {
	p := harness.Start(t, harness.Options{Config: fixtureConfig})
	p.Write("app.ini", "workers = 2\n")
	p.Model.On("walnut",
		llmtest.Exec("sed -i s/2/8/ app.ini"),
		llmtest.Call("server_md", `{"operation": "append", "section": "Shop", "content": "The shop runs on port 8000."}`),
		llmtest.Call("skill_manage", `{"operation": "save", "name": "rotate", "description": "Rotate the logs", "content": "Run logrotate."}`),
		llmtest.Call("routine_manage", `{"operation": "add", "name": "leap-day", "schedule": "0 7 29 2 *", "task": "Check the clock."}`),
		llmtest.Say("Noted."))
	p.Admin.Send("the codeword is walnut")
	for _, card := range []string{"rotate", "leap-day"} {
		p.Admin.Press(p.Admin.Wait("Approval needed", card), "Approve")
	}
	p.Admin.Wait("Noted.")
	// With no Docker, nothing is contacted to test this target.
	p.Admin.Send("/target add web-1 docker web-1")
	p.Admin.Press(p.Admin.Wait("Approval needed", "web-1"), "Approve")
	p.Admin.Wait("✓ Done", "web-1")
	postHook(t, p, `{"title": "The backup failed"}`)
	p.Admin.Wait("The backup failed")
	p.Admin.Send("/notifications quiet 22-7")
	p.Admin.Wait("22:00")
	newToken(t, p, "ci", "admin")
	p.Stop()

	db, err := store.Open(t.Context(), p.DataDir)
	harness.Must(t, err)
	// Each fake Telegram numbers its messages from one, which would read as redeliveries.
	_, err = db.Exec(t.Context(), "DELETE FROM inbound; VACUUM")
	harness.Must(t, err)
	harness.Must(t, db.Close())
	harness.Must(t, filepath.WalkDir(p.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (!entry.Type().IsRegular() || entry.Name() == "reserve" || strings.HasSuffix(path, "lock")) {
			return os.Remove(path)
		}
		return err
	}))
	harness.Must(t, os.CopyFS(to, os.DirFS(p.DataDir)))
}
