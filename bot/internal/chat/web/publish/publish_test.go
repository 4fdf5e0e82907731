package publish

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/internal/config"
)

func TestChoose(t *testing.T) {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "etc"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{mikrusSign: "", "etc/hostname": "abc123\n"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p := &Publisher{Config: Config{Host: config.Host{Root: root}, Settings: config.Web{DirectListen: "127.0.0.1:0", ProxyListen: "127.0.0.1:0"}}, ctx: t.Context()}
	// With that way in force, Choose does not try its public port.
	p.current = &run{state: State{Plan: Plan{Way: Mikrus}}}
	for typed, want := range map[string]Plan{
		"":                               {Mikrus, "abc123-7443.mikrus.cloud"},
		"mikrus mine.test":               {Mikrus, "mine.test"},
		"pipe.test":                      {Direct, "pipe.test"},
		"direct https://Pipe.Test:443/":  {Direct, "pipe.test"},
		"proxy pipe.test:8443":           {Proxy, "pipe.test:8443"},
		"direct":                         {},
		"direct 192.0.2.1":               {},
		"direct localhost":               {},
		"proxy http://pipe.test":         {},
		"proxy https://pipe.test/a/path": {},
		"proxy a..test":                  {},
		"proxy a.test b.test":            {},
		"proxy pipe.test:0":              {},
		"tunnel pipe.test":               {},
		"sideways":                       {},
	} {
		if got, err := p.Choose(t.Context(), strings.Fields(typed)); got != want || (err == nil) == (want == Plan{}) {
			t.Errorf("/web on %s: got %+v, %v", typed, got, err)
		}
	}
}

func TestOnlyTheAnnouncedAddressCounts(t *testing.T) {
	const failure = `ERR failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": timeout`
	log := strings.Join([]string{
		"INF Requesting new quick Tunnel on trycloudflare.com...", failure, "https://api.trycloudflare.com",
		"https://a.trycloudflare.com.other.test https://a.b.trycloudflare.com http://a.trycloudflare.com", strings.Repeat("x", 10000),
		"INF |  https://four-plain-words-here.trycloudflare.com    |", "ERR dest= https://later.trycloudflare.com",
	}, "\n")
	var hosts []string
	found := func(host string) { hosts = append(hosts, host) }
	if err := followLog(strings.NewReader(log), found); !slices.Equal(hosts, []string{"four-plain-words-here.trycloudflare.com"}) {
		t.Errorf("got %q, %v", hosts, err)
	}
	if err := followLog(strings.NewReader(failure+"\n\n"), found); !strings.Contains(err.Error(), failure) {
		t.Errorf("the cause is missing from %v", err)
	}
}

func TestClientIsWhatTheNearestProxySaw(t *testing.T) {
	for header, want := range map[string]string{
		"": "127.0.0.1", "words": "127.0.0.1", "192.0.2.1, 192.0.2.2": "192.0.2.2", "::ffff:192.0.2.3": "192.0.2.3", "2001:db8::1%approve-this": "2001:db8::1",
	} {
		r := &http.Request{RemoteAddr: "127.0.0.1:9", Header: http.Header{"X-Forwarded-For": {header}}}
		if got := lastIn("X-Forwarded-For")(r).String(); got != want {
			t.Errorf("%q gave %s", header, got)
		}
	}
}
