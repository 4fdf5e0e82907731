package harness

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
)

// Device makes the web page's calls without a browser.
type Device struct {
	// Base is where requests go. Header starts with the page's Origin, and
	// gains the cookie. Its Host, if set, is sent as the host.
	Base   string
	Header http.Header
	// Cookie is the last that Pipe set.
	Cookie *http.Cookie

	t      testing.TB
	client *http.Client
}

// NewDevice returns a stranger's device, whose connections all go to one of the test's own listeners.
func NewDevice(t testing.TB, base, listener string, trust *tls.Config) *Device {
	transport := &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: true, DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, listener)
	}}
	t.Cleanup(transport.CloseIdleConnections)
	return &Device{Base: base, Header: http.Header{"Origin": {base}}, t: t, client: &http.Client{Transport: transport, Timeout: chattest.Patience}}
}

// DeviceBehindProxy returns a device whose requests look as a proxy for the host passes them on.
func DeviceBehindProxy(t testing.TB, host, listener string) *Device {
	d := NewDevice(t, "http://"+host, listener, nil)
	d.Header.Set("Origin", "https://"+host)
	return d
}

// Try makes a request, such as "GET /". The status is 0 if there is no answer.
func (d *Device) Try(line, body string) (status int, text string) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.Base+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header, request.Host = d.Header.Clone(), d.Header.Get("Host")
	response, err := d.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	for _, d.Cookie = range response.Cookies() {
		d.Header.Set("Cookie", d.Cookie.Name+"="+d.Cookie.Value)
	}
	content, _ := io.ReadAll(response.Body) // A short body fails the caller's check.
	return response.StatusCode, string(content)
}

// Expect is Try that ends the test on any other status.
func (d *Device) Expect(status int, line, body string) string {
	d.t.Helper()
	got, text := d.Try(line, body)
	if got != status {
		d.t.Fatalf("%s: status %d, want %d: %s", line, got, status, text)
	}
	return text
}

// Call makes one of the page's calls, which must succeed.
func (d *Device) Call(name, body string) string {
	d.t.Helper()
	return d.Expect(http.StatusOK, "POST /api/"+name, body)
}

// Pair asks for access, has the admin press a button, and returns the admin's
// message and what became of the request.
func (d *Device) Pair(admin telegramtest.User, label string) (asked chattest.Message, result string) {
	d.t.Helper()
	var request struct{ Code, Secret string }
	Must(d.t, json.Unmarshal([]byte(d.Call("pair", "")), &request))
	asked = admin.Wait("asks for access", request.Code)
	admin.Press(asked, label)
	chattest.Eventually(d.t, "the admin's decision", func() bool {
		result = d.Call("collect", fmt.Sprintf(`{"secret": %q}`, request.Secret))
		return !strings.Contains(result, "waiting")
	})
	return asked, result
}

// Say sends a line.
func (d *Device) Say(text string) {
	d.t.Helper()
	d.Call("send", fmt.Sprintf(`{"nonce": %q, "text": %q}`, rand.Text(), text))
}

// Wait returns, as JSON, the newest of Pipe's messages that holds the text.
func (d *Device) Wait(text string) (found string) {
	d.t.Helper()
	chattest.Eventually(d.t, text+" on the page", func() bool {
		var news struct {
			Entries []struct{ Shown json.RawMessage }
		}
		Must(d.t, json.Unmarshal([]byte(d.Call("events", "{}")), &news))
		for _, entry := range news.Entries {
			if shown := string(entry.Shown); strings.Contains(shown, text) && !strings.Contains(shown, `"mine":true`) {
				found = shown
			}
		}
		return found != ""
	})
	return found
}

// FreeAddress returns a loopback address at which nothing listens just now.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
