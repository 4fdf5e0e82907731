//go:build linux

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

func TestAReadRunsInTheSandbox(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true})
	harness.Contains(t, p.Type("/run grep NoNewPrivs /proc/self/status", "/run ps -eo comm"), "NoNewPrivs:\t1", "pipe-sandbox")
}

func TestAReadThatTurnsIntoASecretReadAsks(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoModel: true})
	p.Write("app/.env", "canary-content")
	notes, pause := p.Write("notes", "plain"), filepath.Join(p.Home, "pause")
	harness.Must(t, syscall.Mkfifo(pause, 0o600))

	// The first cat holds the script while the file is swapped for a link.
	p.Admin.Send("/run cat pause; cat notes")
	var writer *os.File
	chattest.Eventually(t, "the script to start", func() bool {
		writer, _ = os.OpenFile(pause, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return writer != nil
	})
	harness.Must(t, errors.Join(os.Remove(notes), os.Symlink("app/.env", notes), writer.Close()))

	card := p.Admin.WaitFor("a question", func(m chattest.Message) bool {
		harness.Lacks(t, m.String(), "canary-content")
		_, asks := m.Button("Approve")
		return asks
	})
	harness.Contains(t, card.String(), "cat pause; cat notes")
}

func TestRedactFilter(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true, Config: "[webhook]\ntoken = \"an-own-value-with-no-shape\""})
	stdout, stderr, err := p.Run("DB_PASSWORD=hunter2\nsaw an-own-value-with-no-shape\nPasswordAuthentication no", "redact")
	if want := "DB_PASSWORD=[REDACTED: password]\nsaw [REDACTED: configured secret]\nPasswordAuthentication no"; stdout != want || err != nil {
		t.Errorf("got %q, %v: %s", stdout, err, stderr)
	}
}

func TestAuditVerify(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoModel: true, NoTelegram: true})
	p.Type("/run echo one", "/run echo two")
	stdout, _, err := p.Run("", "audit", "verify")
	harness.Must(t, err)
	harness.Contains(t, stdout, "intact")

	edited := p.Write("edited.log", strings.Replace(p.Audit(), "echo one", "echo uno", 1))
	_, stderr, err := p.Run("", "audit", "verify", edited)
	if err == nil {
		t.Error("an edited log passed")
	}
	harness.Contains(t, stderr, "breaks at line 1")
}
