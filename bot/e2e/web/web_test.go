// Package web tests the web page's calls against the built daemon.
package web

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/llm/llmtest"
)

const listen = "[web]\nlisten = '127.0.0.1:0'\n"

func deviceAt(t *testing.T, base string) *harness.Device {
	return harness.NewDevice(t, base, strings.TrimPrefix(base, "http://"), nil)
}

func paired(t *testing.T, p *harness.Pipe, label string) *harness.Device {
	t.Helper()
	d := deviceAt(t, p.Listener("web.listen"))
	_, result := d.Pair(p.Admin, label)
	harness.Contains(t, result, "approved")
	return d
}

func idOf(t *testing.T, d *harness.Device) string {
	t.Helper()
	var session struct{ Device string }
	harness.Must(t, json.Unmarshal([]byte(d.Call("session", "")), &session))
	return session.Device
}

func TestStrangersGetOnlyTheAccessPage(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: listen})
	d := deviceAt(t, p.Listener("web.listen"))
	harness.Contains(t, d.Expect(200, "GET /", ""), "Ask for access")
	d.Expect(200, "GET /open/access.js", "")
	for _, path := range []string{"/private/app.js", "/open/..%2Fprivate%2Fapp.js", "/open/none", "/files/1/0", "/api/events", "/other"} {
		d.Expect(401, "GET "+path, "")
	}
	for call := range strings.FieldsSeq("session events send press view journal signout settings key secret") {
		d.Expect(401, "POST /api/"+call, "{}")
	}
	d.Expect(400, "POST /api/collect", "not JSON")

	_, result := d.Pair(p.Admin, "Deny")
	harness.Contains(t, result, "denied")
	d.Expect(401, "POST /api/session", "")
	p.Viewer.Send("/web approve AAAAAA")
	p.Viewer.Wait("is for admins")
	for range 4 {
		d.Call("pair", "")
	}
	d.Header.Set("X-Forwarded-For", "192.0.2.1")
	d.Expect(429, "POST /api/pair", "")
	harness.Contains(t, p.Audit(), "from 127.0.0.1) → requested", "→ denied")
}

func TestCookieHostOriginAndRevocation(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: listen})
	d := paired(t, p, "Approve")
	if c := d.Cookie; !c.HttpOnly || !c.Secure || c.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %+v", c)
	}
	id := idOf(t, d)
	for _, origin := range []string{"", "null", "http://127.0.0.1:1", "https://other.test"} {
		d.Header.Set("Origin", origin)
		d.Expect(403, "POST /api/session", "")
	}
	d.Header.Set("Origin", d.Base)
	d.Header.Set("Host", "other.test")
	d.Expect(421, "GET /", "")
	d.Header.Del("Host")

	// Neither revoking nor the device's own turn waits for the other.
	p.Model.Script(llmtest.Hang(), llmtest.Hang())
	d.Say("think")
	p.Admin.Send("think too")
	p.Model.Await(2)
	p.Admin.Send("/web revoke " + id)
	p.Admin.Wait("Revoked: " + id)
	d.Expect(401, "POST /api/events", "{}")
	p.Admin.Send("/stop")
	harness.Contains(t, p.Audit(), "approved as admin", "revoke "+id)
	harness.Lacks(t, p.Audit()+p.Log(), d.Cookie.Value)
}

func TestViewerDeviceOnlyReads(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: listen})
	p.Write("keep", "x")
	d := paired(t, p, "Approve as viewer")
	d.Say("/run rm keep")
	d.Wait("Viewers can only")
	for _, call := range []string{"settings", "key", "secret"} {
		d.Expect(403, "POST /api/"+call, "{}")
	}
	d.Expect(422, "POST /api/view", `{"command": "/web revoke all"}`)
	d.Expect(422, "POST /api/view", `{"command": "/run ls"}`)
	harness.Contains(t, d.Call("view", `{"command": "/status"}`), "a viewer", "Web page: "+d.Base)
}

func TestDeviceIsItsOwner(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: listen + "[security]\ntwo_person = ['delete']"})
	first := paired(t, p, "Approve")
	second := deviceAt(t, first.Base)
	var request struct{ Code, Secret string }
	harness.Must(t, json.Unmarshal([]byte(second.Call("pair", "")), &request))
	first.Wait(request.Code)
	first.Say("/web approve " + request.Code)
	first.Wait("is let in as admin")
	second.Call("collect", fmt.Sprintf(`{"secret": %q}`, request.Secret))

	p.Write("old/file", "x")
	p.Admin.Send("/run rm -r old")
	approve, _ := p.SecondAdmin.Wait("rm -r old").Button("Approve")
	harness.Lacks(t, second.Call("press", fmt.Sprintf(`{"data": %q}`, approve.Data)), "Approved")
	if !p.Exists("old/file") {
		t.Fatal("an admin was their own second")
	}

	p.Stop()
	config, err := os.ReadFile(p.ConfigFile)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(p.ConfigFile, []byte(strings.Replace(string(config), "1001, ", "", 1)), 0o600))
	p.Serve()
	after := deviceAt(t, p.Listener("web.listen"))
	after.Header.Set("Cookie", second.Header.Get("Cookie"))
	after.Expect(401, "POST /api/session", "")
}

func TestMessagesRunOnceAndCarryFiles(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{Config: listen})
	d := paired(t, p, "Approve")
	message := func(nonce string, file []byte) string {
		return fmt.Sprintf(`{"nonce": %q, "text": "read it", "files": [{"name": "a.log", "data": %q}]}`, nonce, base64.StdEncoding.EncodeToString(file))
	}
	p.Model.Script(llmtest.Say("Seen."))
	for range 2 {
		d.Call("send", message("1", []byte("a line of the log")))
	}
	d.Say("/new")
	d.Wait("Started a new conversation")
	if len(p.Model.Requests()) != 1 || !p.Model.Saw("a line of the log") {
		t.Errorf("the model got %d requests", len(p.Model.Requests()))
	}
	harness.Contains(t, d.Expect(413, "POST /api/send", message("2", make([]byte, 10<<20+1))), "10 MB")
	d.Expect(400, "POST /api/send", `{"nonce": "3", "text": " "}`)
}

func TestKeysGoInAndNeverComeOut(t *testing.T) {
	t.Parallel()
	const secret = "plain-words-for-a-value"
	p := harness.New(t, harness.Options{Config: listen})
	config, err := os.ReadFile(p.ConfigFile)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(p.ConfigFile, []byte(strings.Replace(string(config), llmtest.Key, "", 1)), 0o600))
	p.Serve()
	d := paired(t, p, "Approve")
	seen := d.Expect(422, "POST /api/key", `{"provider": "gemini", "key": "a-key-that-is-wrong"}`)
	if _, err := os.Stat(filepath.Join(p.DataDir, "llm_keys.json")); err == nil {
		t.Error("a key that the provider refused was stored")
	}
	seen += d.Call("key", fmt.Sprintf(`{"provider": "gemini", "key": %q, "use": true}`, llmtest.Key))
	seen += d.Call("secret", fmt.Sprintf(`{"name": "MCP_SHOP", "value": %q}`, secret))
	harness.Contains(t, seen, "the key file", "MCP_SHOP")
	p.Model.Script(llmtest.Say("The key works."))
	d.Say("hello " + secret)
	d.Wait("The key works.")
	harness.Lacks(t, seen+d.Call("events", "{}")+p.Audit()+p.Log(), llmtest.Key, secret, "a-key-that-is-wrong")
	harness.Lacks(t, d.Call("secret", `{"name": "MCP_SHOP", "remove": true}`), "MCP_SHOP")
}

func TestSignInLinkWorksOnce(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Options{NoTelegram: true})
	harness.Lacks(t, p.Type("/status"), "Web page")
	stdout, _, err := p.Run("", "web")
	harness.Must(t, err)
	base, key, _ := strings.Cut(strings.TrimSpace(stdout), "/#key=")
	d, body := deviceAt(t, base), fmt.Sprintf(`{"secret": %q}`, key)
	harness.Contains(t, d.Call("collect", body), "approved")
	harness.Contains(t, d.Call("session", ""), `"role":"admin"`)
	harness.Contains(t, deviceAt(t, base).Call("collect", body), "expired")
	harness.Contains(t, p.Type("/web off"), "local page is closed")
	harness.Lacks(t, p.Type("/status"), "Web page")
}

func TestPipeWebRunsADaemonIfThereIsNone(t *testing.T) {
	t.Parallel()
	p := harness.New(t, harness.Options{NoTelegram: true, Config: listen})
	cmd := p.Command(t.Context(), "web")
	output, err := cmd.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, cmd.Start())
	link, err := bufio.NewReader(output).ReadString('\n')
	harness.Must(t, err)
	base, key, _ := strings.Cut(strings.TrimSpace(link), "/#key=")
	d := deviceAt(t, base)
	d.Call("collect", fmt.Sprintf(`{"secret": %q}`, key))
	d.Say("/status")
	d.Wait("Sandbox")
	harness.Must(t, cmd.Process.Signal(os.Interrupt))
	harness.Must(t, cmd.Wait())
}

func TestPublishingPassesTheGate(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t)
	config := fmt.Sprintf("[web]\nproxy_listen = %q\n", address)
	p := harness.Start(t, harness.Options{Config: config})
	d := harness.DeviceBehindProxy(t, "pipe.test", address)
	awaitStatus := func(want int) {
		t.Helper()
		chattest.Eventually(t, fmt.Sprint("status ", want), func() bool { got, _ := d.Try("GET /", ""); return got == want })
	}
	p.Admin.Send("/web on tunnel")
	p.Admin.Wait("needs Docker")

	p.Admin.Send("/yolo on")
	p.Admin.Send("/web on proxy pipe.test")
	card := p.Admin.Wait("Approval needed", "Anyone on the internet")
	d.Expect(0, "GET /", "")
	p.Admin.Press(card, "Approve")
	p.Admin.Wait("The page is at https://pipe.test")
	d.Pair(p.Admin, "Approve")
	d.Say("/help")
	d.Wait("/web")

	p.Stop()
	p.Serve()
	awaitStatus(200)
	d.Wait("/web")
	p.Admin.Send("/web off")
	p.Admin.Wait("not on the internet")
	d.Expect(0, "GET /", "")
	p.Admin.Send("/undo")
	p.Admin.Press(p.Admin.Wait("Approval needed", "web off"), "Approve")
	awaitStatus(200)

	p.Stop()
	p.Configure(config + "[security]\nobserve = true")
	p.Serve()
	p.Admin.Send("/web on proxy pipe.test")
	p.Admin.Wait("observe mode")
	d.Expect(0, "GET /", "")
	harness.Contains(t, p.Audit(), "web on proxy pipe.test", "web off", "web on → refused")
}
