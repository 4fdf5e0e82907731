//go:build lab

package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

func TestPairChatApproveUndoAndRevoke(t *testing.T) {
	t.Parallel()
	const (
		site    = "/etc/nginx/conf.d/uploads.conf"
		before  = "server {\n    listen 80;\n    server_name uploads.test;\n    client_max_body_size 1m;\n}\n"
		hostile = `<script>window.ran = 1</script><img src=x onerror="window.ran = 1">`
	)
	server := labtest.Start(t, labtest.Options{Hostname: "shop-1"})
	server.Write(site, before)
	server.Write("/var/log/shop.log", "GET /"+hostile+"\n")
	p := server.StartPipe(labtest.PipeOptions{
		Config: "[web]\nlisten = '127.0.0.1:7400'\n[inbox]\ninvestigations_per_day = 0\n[report]\n" +
			"welcome = false\nat = 'off'\n[plugins.watcher]\ninterval = 'off'\n[security]\nautonomy = false",
	})
	b := newBrowser(t)

	b.do(chromedp.Navigate("http://" + server.Forward(7400)))
	b.press("Ask for access")
	b.see("#waiting", "Approve the request")
	b.look("access")
	p.Admin.Press(p.Admin.Wait("asks for access", b.text("#code")), "Approve")
	b.see("#welcome", "What should Pipe look into?")
	b.await("document.cookie === ''")
	b.look("welcome")

	p.Model.Script(llmtest.Exec("grep -r client_max_body_size /etc/nginx/conf.d"), llmtest.WriteFile(site, strings.Replace(before, "1m", "25m", 1)),
		llmtest.Say("Uploads of up to **25 MB** now get through."))
	b.say("Uploads fail with a 413. Allow 25 MB.")
	b.see(".card .removed", "1m")
	b.see(".card .added", "25m")
	b.see(".progress", "grep -r")
	b.look("approval")
	b.press("Approve")
	b.see("strong", "25 MB")
	harness.Contains(t, server.Run("cat "+site), "25m")
	b.look("receipt")

	b.press("Journal")
	b.see("#view", site)
	b.look("journal")
	b.press("Undo")
	b.see(".card.open .added", "1m")
	b.press("Approve")
	b.see(".receipt", "undo ")
	harness.Contains(t, server.Run("cat "+site), " 1m")

	p.Model.Script(llmtest.Exec("cat /var/log/shop.log"), llmtest.Say("It logged "+hostile+" ![chart](http://127.0.0.1:1/a.png) [link](javascript:ran=1)"))
	b.say("Show the log")
	b.see(".progress", hostile)
	b.see("p", "It logged "+hostile)
	b.await("!window.ran && !document.querySelector('#log :is(script, img, a)')")
	b.await("(() => { try { document.body.innerHTML = '<b>' } catch { return true } })()")

	b.say("/yolo on")
	b.see("#yolo", "YOLO")
	b.look("yolo")

	p.Stop()
	b.see("#offline", "Reconnecting")
	// The watcher has been off so far, as its alerts would push the cards out of sight.
	server.Run(`sed -i "s/^interval = 'off'/interval = '3s'/" ` + labtest.ConfigFile)
	p.Serve()
	b.await("document.getElementById('yolo').hidden && document.getElementById('offline').hidden")
	b.say("/cost")
	b.see(".message", "Last 7 days")
	b.await("[...document.querySelectorAll('.mine')].length === 5")

	b.press("Status")
	b.see("#view", "Sandbox")
	chattest.Eventually(t, "a chart", func() bool {
		b.press("Refresh")
		b.do(chromedp.Sleep(time.Second))
		b.await("!document.body.innerText.includes('Drawing')")
		return b.eval("document.querySelector('#view img').naturalWidth > 0") == "true"
	})
	b.eval("document.querySelector('#view img').scrollIntoView()")
	b.look("status")
	b.press("Chat")
	b.say("/chart")
	b.await("document.querySelector('#log img')?.naturalWidth > 0")

	p.Admin.Send("/web revoke all")
	b.see("#problem", "signed out")
	harness.Lacks(t, b.text("body"), "25 MB")
}

func TestLinkAttachmentsAlertsAndSettings(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-webhook"
	p := harness.Start(t, harness.Options{
		Config: fmt.Sprintf("[web]\nlisten = '127.0.0.1:0'\n[webhook]\nlisten = '127.0.0.1:0'\ninvestigations_per_day = 0\ntoken = %q", token),
	})
	link, _, err := p.Run("", "web")
	harness.Must(t, err)
	b := newBrowser(t)
	b.do(chromedp.Navigate(strings.TrimSpace(link)))
	b.see("#welcome", "What should")
	b.await("location.hash === ''")

	b.fill("text", "/sta")
	b.see("#menu", "/status")
	b.look("menu")
	b.do(chromedp.KeyEvent("\t\r"))
	b.see(".message", "Sandbox")

	p.Model.Script(llmtest.Say("The disk is full."))
	b.do(chromedp.SetUploadFiles(chromedp.ID("picker"), []string{p.Write("crash.log", "no space left on device")}))
	b.see("#attached", "crash.log")
	b.say("Why?")
	b.see(".message", "The disk is full.")
	if !p.Model.Saw("no space left on device") {
		t.Error("the file did not reach the model")
	}

	hooks := p.Listener("webhook.listen")
	sender := harness.NewDevice(t, hooks, strings.TrimPrefix(hooks, "http://"), nil)
	sender.Header = http.Header{"Authorization": {"Bearer " + token}}
	sender.Try("POST /hook/generic", `{"title": "The backup failed", "severity": "critical"}`)
	b.see(".alert", "The backup failed")
	b.look("alert")
	b.press("Inbox")
	b.see("#view .tag", "critical")
	b.look("inbox")
	b.press("Open")
	b.see("#view button", "Investigate")

	b.press("Settings")
	b.fill("secret-name", "MCP_SHOP_TOKEN")
	b.fill("secret-value", "words-for-a-secret\r")
	b.see("#view .row", "MCP_SHOP_TOKEN")
	b.await("document.getElementById('secret-value').value === ''")
	b.fill("key", "another-key\r")
	b.see("#view .error", "comes from the configuration")
	b.look("settings")
}
