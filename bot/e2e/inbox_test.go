package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

func postHook(t *testing.T, p *harness.Pipe, body string) {
	t.Helper()
	response, err := http.Post(p.Listener("webhook.listen")+"/hook/generic?token=hook-token-1", "application/json", strings.NewReader(body))
	harness.Must(t, err)
	harness.Must(t, response.Body.Close())
	if response.StatusCode != http.StatusAccepted {
		t.Fatalf("the hook answered %s", response.Status)
	}
}

func TestAWebhookAlertSurvivesACrashAndReachesTheAdmins(t *testing.T) {
	t.Parallel()
	var beats atomic.Int32
	monitor := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { beats.Add(1) }))
	t.Cleanup(monitor.Close)
	p := harness.Start(t, harness.Options{NoModel: true, Config: fmt.Sprintf(
		"[webhook]\nlisten = \":0\"\ntoken = \"hook-token-1\"\n[heartbeat]\nurl = %q\nevery = \"200ms\"", monitor.URL)})
	harness.Contains(t, p.Listener("webhook.listen"), "127.0.0.1")

	postHook(t, p, `{"title": "Backup <b>failed</b>", "message": "[click](http://x.test) DB_PASSWORD=swordfish9"}`)
	p.Kill()
	p.Serve()

	p.SecondAdmin.Wait("Backup <b>failed</b>")
	alert := p.Admin.Wait("Backup <b>failed</b>", "[click](http://x.test)", "[REDACTED")
	p.Viewer.Press(alert, "Snooze")
	chattest.Eventually(t, "the viewer to be refused", func() bool {
		return strings.Contains(fmt.Sprint(p.Admin.Messages(), p.Viewer.Messages()), "for admins")
	})
	p.Admin.Send("/news")
	p.Admin.Wait("1. [warning] Backup", "open")
	p.Admin.Press(alert, "Snooze")
	p.Admin.Wait("snoozed for a day")

	response, err := http.Get(p.Listener("webhook.listen") + "/metrics")
	harness.Must(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	harness.Contains(t, string(metrics), `pipe_alerts_open{level="warning"} 1`, `pipe_chat_connected{platform="telegram"} 1`)
	chattest.Eventually(t, "a heartbeat", func() bool { return beats.Load() > 0 })
}

func TestTheWebhookListenerNeedsAToken(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoModel: true, NoTelegram: true, Config: "[webhook]\nlisten = \":0\""})
	harness.Contains(t, p.Log(), "stays off")
	harness.Lacks(t, p.Log(), "msg=listening")
}
