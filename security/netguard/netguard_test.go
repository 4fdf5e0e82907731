package netguard

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
)

func TestPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 172.32.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		false: "0.0.0.0 127.8.0.1 10.0.0.1 172.16.0.1 192.168.1.1 100.100.100.200 169.254.169.254 168.63.129.16 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00:ec2::254 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: ff02::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if Public(netip.MustParseAddr(address)) != want {
				t.Errorf("Public(%s) != %v", address, want)
			}
		}
	}
	if Public(netip.Addr{}) {
		t.Error("the zero address is public")
	}
}

func TestOrigin(t *testing.T) {
	for address, want := range map[string]string{
		"HTTPS://Example.COM/a?b": "https://example.com:443", "http://a:b@h:81": "http://h:81", "http://[::1]": "http://[::1]:80",
		"file:///etc/passwd": "", "example.com": "", "http://": "", "http://a b": "",
	} {
		if got, err := Origin(address); got != want || (err != nil) != (want == "") {
			t.Errorf("Origin(%q) = %q, %v", address, got, err)
		}
	}
}

// listener redirects to the address in its query, and counts its requests.
func listener(t *testing.T) (string, *atomic.Int32) {
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hits.Add(1)
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else if r.URL.Path == "/loop" {
			http.Redirect(w, r, "/loop", http.StatusFound)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, &hits
}

func TestOnlyExemptOriginsAreReachedLocally(t *testing.T) {
	exempt, _ := listener(t)
	second, secondHits := listener(t)
	private, privateHits := listener(t)
	transport, err := NewTransport(exempt+"/any/path", second)
	if err != nil {
		t.Fatal(err)
	}
	defer transport.CloseIdleConnections()
	for address, blocked := range map[string]bool{
		exempt: false, exempt + "?to=/next": false,
		private: true, exempt + "?to=" + private: true, exempt + "?to=" + second: true, exempt + "/loop": true, exempt + "?to=file:///a": true,
		strings.Replace(private, "127.0.0.1", "localhost", 1): true, strings.Replace(exempt, "127.0.0.1", "localhost", 1): true,
	} {
		response, err := transport.Client().Get(address)
		if err == nil {
			response.Body.Close()
		}
		if errors.Is(err, ErrBlocked) != blocked || !blocked && err != nil {
			t.Errorf("%s: got %v", address, err)
		}
	}
	if privateHits.Load()+secondHits.Load() != 0 {
		t.Error("a blocked listener was reached")
	}
	if transport.guarded.Proxy != nil || transport.open.Proxy != nil {
		t.Error("a proxy could dial instead")
	}
}

func TestRedirectElsewhereCarriesNothing(t *testing.T) {
	transport, _ := NewTransport()
	first := httptest.NewRequest("GET", "https://a.example/", nil)
	for to, want := range map[string]string{"https://a.example/b": "k", "http://a.example/": "", "https://sub.a.example/": ""} {
		next := httptest.NewRequest("GET", to, nil)
		next.Header = http.Header{"X-Api-Key": {"k"}, "Accept": {"text/html"}}
		if err := transport.checkRedirect(next, []*http.Request{first}); err != nil || next.Header.Get("X-Api-Key") != want || next.Header.Get("Accept") == "" {
			t.Errorf("%s: headers %v, %v", to, next.Header, err)
		}
	}
	post := httptest.NewRequest("POST", "https://b.example/", strings.NewReader("body"))
	if err := transport.checkRedirect(post, []*http.Request{first}); !errors.Is(err, ErrBlocked) {
		t.Errorf("got %v", err)
	}
}
