package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
	"github.com/pipe-chatops/pipe/bot/internal/runner/git/gittest"
)

func TestASavedSkillAsksAndBecomesACommand(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: "[plugins.workshop]"})
	p.Admin.Send("/yolo on")
	p.Admin.Wait("YOLO is on")
	for name, shown := range map[string]string{"rotate-logs": "+Step one", "journal": "/journal is a command already", "projects": "/projects is a command already"} {
		useTool(p, p.Admin, "skill_manage", fmt.Sprintf(`{"operation": "save", "name": %q, "description": "Tidy up", "content": "Step one"}`, name))
		p.Admin.Press(p.Admin.Wait("Approval needed", shown), "Approve")
		p.Admin.Wait("tools said", "journal entry")
	}
	prompt := promptOf(p, p.Viewer)
	harness.Contains(t, prompt, "rotate-logs: Tidy up")
	harness.Lacks(t, prompt+p.Audit(), "Step one")

	// A skill in their place would be a model request that nothing has scripted.
	p.Admin.Send("/projects")
	p.Admin.Send("/journal")
	p.Admin.Wait("The latest changes")
	p.Model.On("skill rotate-logs", llmtest.Say("Rotated."))
	p.Admin.Send("/rotate_logs only nginx")
	p.Admin.Wait("Rotated.")
	harness.Contains(t, p.Model.Last().Text(), "Step one", "only nginx")

	useTool(p, p.Viewer, "skill_manage", `{"operation": "read", "name": "swap"}`)
	p.Viewer.Wait("mkswap")
	p.Viewer.Send("/skills delete swap")
	p.Viewer.Wait("Refused")
	p.Admin.Send("/skills delete swap")
	p.Admin.Wait("[memory] delete")
	p.Stop()
	p.Serve()
	p.Admin.Send("/swap")
	p.Admin.Wait("There is no /swap")
	p.Admin.Send("/skills")
	p.Admin.Wait("swap (deleted", "rotate-logs (saved here)", "harden-ssh (built in)")
}

func TestDownloadInstallsOnlyText(t *testing.T) {
	t.Parallel()
	git := gittest.New(t)
	p := harness.Start(t, harness.Options{Env: []string{"GIT_SSL_CAINFO=" + git.CAFile, "NO_PROXY=127.0.0.1"}})
	url := git.Commit("kit", map[string]string{
		"deploy/SKILL.md":   "---\nname: deploy\ndescription: Ship it\n---\nPull and restart.",
		"deploy/install.sh": "echo hello",
		"tidy/SKILL.md":     "---\nname: tidy\ndescription: Sweep\n---\nSweep the floor.",
		"linked/SKILL.md":   "-> " + p.Write("private.md", "---\nname: linked\ndescription: d\n---\nprivate words"),
	})
	p.Viewer.Send("/download skill " + url)
	p.Viewer.Wait("for admins")

	useTool(p, p.Admin, "skill_manage", fmt.Sprintf(`{"operation": "install", "repository": %q, "name": "tidy"}`, url))
	p.Admin.Press(p.Admin.Wait("Approval needed", "not a public address"), "Approve")
	p.Admin.Press(p.Admin.Wait("Approval needed", "tidy: Sweep"), "Deny")
	p.Admin.Wait("tools said", "DENIED")
	if kept(p, "skills/tidy/SKILL.md") != "" || p.Model.Saw("Sweep the floor") {
		t.Error("a denied skill was saved, or reached the model")
	}

	p.Admin.Send("/download skill " + url)
	p.Admin.Press(p.Admin.Wait("Approval needed", "not a public address"), "Approve")
	card := p.Admin.Wait("Approval needed", "Install from "+url, "deploy: Ship it", "+Pull and restart.", "Skipped: linked/SKILL.md", "Left behind: deploy/install.sh")
	harness.Lacks(t, card.Text, "private words")
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("Done", "save skills/tidy")
	harness.Contains(t, kept(p, "skills/deploy/SKILL.md"), "source: "+url)
	files, _ := filepath.Glob(p.DataDir + "/skills/*/*")
	if clones, _ := filepath.Glob(p.DataDir + "/clones/*"); len(files) != 2 || len(clones) != 0 {
		t.Errorf("installed %v, and left %v", files, clones)
	}

	p.Model.On("skill deploy", llmtest.Exec("touch deployed"))
	p.Admin.Send("/deploy")
	p.Admin.Wait("Approval needed", "touch deployed", "text from outside")
}
