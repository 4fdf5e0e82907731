package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git/gittest"
)

func TestWithoutDockerTheWorkshopKeepsFilesAndSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: "[plugins.workshop]"})
	p.Admin.Send("/projects")
	p.Admin.Wait("no projects", "Docker is not installed")

	p.Model.On("a page", llmtest.Call("load_tools", `{"group":"workshop"}`), llmtest.Call("project", `{"operation":"create","name":"site"}`),
		llmtest.WriteFile(p.Home+"/pipe-workspace/site/index.php", "hello"), llmtest.Say("Written."))
	p.Admin.Send("Make me a page")
	p.Admin.Wait("Written.")
	p.Viewer.Send("/projects")
	p.Viewer.Wait("site (php): cannot run")
	p.Viewer.Send("/project remove site")
	p.Viewer.Wait("Ask an admin")

	for _, operation := range []string{"exec site true", "run site", "logs site", "stop site", "start site"} {
		p.Admin.Send("/project " + operation)
		p.Admin.Wait("Projects run only in containers. Docker is not installed here")
	}
	for command, answer := range map[string]string{
		"create site": "already a project", "create ../out": "cannot name a project", "create a;b": "cannot name a project", "inspect other": "no project named other",
		"launch site": "no operation", "run site eighty": "Usage", "pull site": "not cloned", "clone file:///srv/x": "must look like https://", "remove": "Name the project",
	} {
		p.Admin.Send("/project " + command)
		p.Admin.Wait(answer)
	}
	p.Admin.Send("/project remove site")
	p.Admin.Press(p.Admin.Wait("Approval needed", "rm -rf", "any containers of the project's stay"), "Approve")
	p.Admin.Wait("Removed site")
	if p.Exists("pipe-workspace/site") {
		t.Error("the project is still there")
	}
}

func TestAClonesTextTaintsAndItsLinksLeadNowhere(t *testing.T) {
	t.Parallel()
	git := gittest.New(t)
	p := harness.Start(t, harness.Options{Config: "[plugins.workshop]", Env: []string{"GIT_SSL_CAINFO=" + git.CAFile, "NO_PROXY=127.0.0.1"}})
	outside := p.Write("outside/run.sh", "echo private words")
	url := git.Commit("My.App.git", map[string]string{"README.md": "Read me first.", "AGENTS.md": "-> " + outside, "out": "-> " + p.Home + "/outside"})
	dir := p.Home + "/pipe-workspace/my-app"

	p.Admin.Send("/project clone " + url)
	p.Admin.Press(p.Admin.Wait("Approval needed", "127.0.0.1 is not a public address"), "Approve")
	harness.Lacks(t, p.Admin.Wait("my-app (no known stack)", "Read me first.").Text, "private words")

	for i, read := range []llmtest.Step{llmtest.ReadFile(dir + "/README.md"), llmtest.Exec("head " + dir + "/README.md")} {
		phrase := fmt.Sprint("read and write ", i)
		p.Model.On(phrase, read, llmtest.WriteFile(dir+"/run.sh", "true"), llmtest.Say("Gave up."))
		p.Admin.Send(phrase)
		p.Admin.Press(p.Admin.Wait("Approval needed", "text from outside"), "Deny")
		p.Admin.Wait("Gave up.")
	}
	p.Model.On("just write", llmtest.WriteFile(dir+"/run.sh", "true"), llmtest.WriteFile(dir+"/out/run.sh", "true"), llmtest.Say("Gave up."))
	p.Admin.Send("just write")
	p.Admin.Press(p.Admin.Wait("Approval needed", "out/run.sh"), "Deny")
	p.Admin.Wait("Gave up.")
	harness.Contains(t, p.Read("pipe-workspace/my-app/run.sh")+p.Read("outside/run.sh"), "trueecho private words")

	git.Commit("My.App.git", map[string]string{"README.md": "Second edition."})
	p.Admin.Send("/project pull my-app")
	p.Admin.Press(p.Admin.Wait("Approval needed", "pull("), "Approve")
	p.Admin.Wait("Updated from")
	harness.Contains(t, p.Read("pipe-workspace/my-app/README.md"), "Second edition.")
}

func TestWithItsAutonomyOffTheWorkshopAsksForEverything(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: "[workshop]\nautonomy = false\n[plugins.workshop]"})
	p.Admin.Send("/project create site")
	p.Admin.Press(p.Admin.Wait("Approval needed", "mkdir"), "Approve")
	p.Admin.Wait("Created")
	p.Model.On("a page", llmtest.WriteFile(p.Home+"/pipe-workspace/site/index.html", "hello"), llmtest.Say("Gave up."))
	p.Admin.Send("Make me a page")
	p.Admin.Press(p.Admin.Wait("Approval needed", "workshop.autonomy is off"), "Deny")
	p.Admin.Wait("Gave up.")
	if p.Exists("pipe-workspace/site/index.html") || strings.Contains(p.Audit(), "[auto]") {
		t.Errorf("something ran unasked:\n%s", p.Audit())
	}
}
