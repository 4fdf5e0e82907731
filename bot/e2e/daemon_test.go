package e2e

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
)

func TestTheTerminalIsUsefulWithNothingSetUp(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true})
	p.Write("settings.json", `{"port": 80}`)
	p.Write("junk/x", "")
	harness.Contains(t, p.Type("/help", "/status", "/run wc -c settings.json", "/nonsense", "what is wrong?"),
		"/undo", "Sandbox:", "12 settings.json", "There is no /nonsense", "GEMINI_API_KEY")

	harness.Contains(t, p.Type(`/run sed -i 's/}//' settings.json`), "Failed")
	harness.Contains(t, p.Read("settings.json"), `{"port": 80}`)

	harness.Contains(t, p.Type("/run rm -r "+p.Home+"/junk", "/status", "yes"), "Approval needed", "Done")
	if p.Exists("junk") {
		t.Error("yes did not approve the card")
	}
}

func TestOneDaemonForEachDataDirectory(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoModel: true, NoTelegram: true})
	_, stderr, err := p.Run("", "serve")
	if err == nil {
		t.Error("a second daemon ran")
	}
	harness.Contains(t, stderr, "already running")
	harness.Contains(t, p.Type("/run echo joined"), "joined")
	if info, err := os.Stat(p.DataDir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the data directory: %v, %v", info, err)
	}
}

// refusesToStart requires the exit code of a config mistake, and a message with its line and the texts.
func refusesToStart(t *testing.T, config, line string, texts ...string) {
	t.Helper()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true, Config: config})
	_, stderr, err := p.Run("", "serve")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 78 {
		t.Errorf("ended with %v", err)
	}
	harness.Contains(t, stderr, append(texts, p.ConfigFile+line)...)
}

func TestAConfigMistakeIsExplained(t *testing.T) {
	t.Parallel()
	refusesToStart(t, "[security]\nautonmy = false", ":3", "autonmy", "autonomy")
}

func TestAMisspelledPluginIsNotLeftOn(t *testing.T) {
	t.Parallel()
	refusesToStart(t, "[plugins.web_search]\nenabled = false", ":2", "did you mean plugins.websearch?")

	early := harness.New(t, harness.Options{NoModel: true, NoTelegram: true, Config: "[plugins.batch]\nsize = 3"})
	stdout, _, err := early.Run("/help\n")
	harness.Must(t, err)
	harness.Contains(t, stdout, "plugins.batch: no such plugin is installed")
}
