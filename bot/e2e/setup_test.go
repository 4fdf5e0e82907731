package e2e

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func initArgs(p *harness.Pipe) []string {
	return []string{"init", "--data-dir", p.DataDir, "--model", llmtest.Model, "--base-url", p.Model.URL, "--telegram-api-url", p.Telegram.URL}
}

func TestInitLearnsItsAdminFromACode(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{})
	harness.Must(t, os.Remove(p.ConfigFile))
	wizard := p.Command(t.Context(), initArgs(p)...)
	// The usual provider, its key, Telegram, no Slack, observe mode.
	wizard.Stdin = strings.NewReader("\n" + llmtest.Key + "\n" + telegramtest.Token + "\n\ny\n")
	stdout, err := wizard.StdoutPipe()
	harness.Must(t, err)
	wizard.Stderr = wizard.Stdout
	harness.Must(t, wizard.Start())
	var printed string
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		printed += lines.Text() + "\n"
		if code := strings.TrimSpace(lines.Text()); strings.HasPrefix(code, "/start ") {
			p.Stranger.Send("/start AAAAAAAAAA")
			p.Admin.Send(code)
		}
	}
	if err := wizard.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	p.Admin.Wait("now this Pipe's admin")
	config, err := os.ReadFile(p.ConfigFile)
	harness.Must(t, err)
	harness.Contains(t, string(config), `admins = ["1001"]`, "observe = true")
	harness.Lacks(t, string(config)+printed, llmtest.Key, telegramtest.Token)
	for _, name := range []string{"config.toml", "pipe.env"} {
		if info, err := os.Stat(filepath.Join(filepath.Dir(p.ConfigFile), name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	report, _, err := p.Run("", "doctor")
	harness.Must(t, err)
	harness.Contains(t, report, "✓ Model", "✓ Telegram", telegramtest.BotName, "✓ Plugins", "watcher", "- Docker")

	_, stderr, _ := p.Run("", "init", "--yes")
	harness.Contains(t, stderr, "exists", "--force")
}

func TestInitWritesNothingThatDoesNotWork(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{Env: []string{"TELEGRAM_BOT_TOKEN=" + telegramtest.Token}})
	harness.Must(t, os.Remove(p.ConfigFile))
	_, stderr, _ := p.Run("", append(initArgs(p), "--yes", "--telegram-admin", "@me")...)
	harness.Contains(t, stderr, "nothing was written", "not a user id")
	p.Telegram.SetRevoked(true)
	_, stderr, _ = p.Run("", append(initArgs(p), "--yes", "--telegram-admin", "1001")...)
	harness.Contains(t, stderr, "nothing was written", "@BotFather")
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(p.ConfigFile), "*.*")); len(left) > 0 {
		t.Errorf("it left %q", left)
	}
}

func TestDoctorNamesEachFailureAndItsFix(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: harness.NewSlack(t).Config()})
	p.Type("/run true", "/run false")
	harness.Must(t, os.WriteFile(filepath.Join(p.DataDir, "audit.log"), []byte(strings.Replace(p.Audit(), "true", "tree", 1)), 0o600))
	p.Telegram.SetRevoked(true)
	config, err := os.ReadFile(p.ConfigFile)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(p.ConfigFile, []byte(strings.Replace(string(config), llmtest.Key, "a-mistyped-key", 1)), 0o600))
	report, stderr, err := p.Run("", "doctor")
	if err == nil {
		t.Error("doctor reported success")
	}
	harness.Contains(t, report+stderr, "✓ Daemon", "✓ Slack", "✗ Model", "✗ Telegram", "@BotFather", "✗ Audit log", "failed: 3")
}

func TestAnInstallWithoutACloneDoesNotUpdateItself(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true})
	harness.Contains(t, p.Type("/update"), "package manager")
}
