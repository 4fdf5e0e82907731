package inventory

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

func describeSites(sites []server.Site) []string {
	var lines []string
	for _, s := range sites {
		line := fmt.Sprintf("%s://%s %s:%d", schemeOf(s), s.Domain, s.Address, s.Port)
		for _, r := range s.Routes {
			line += " " + r.Path + "=" + r.Upstream + r.Container + r.Directory
		}
		lines = append(lines, line)
	}
	return lines
}

func TestSitesOfEachProxy(t *testing.T) {
	for name, test := range map[string]struct {
		files      map[string]string
		containers []server.Container
		want       []string
	}{
		"nginx": {files: map[string]string{
			"/etc/nginx/nginx.conf":          "http{ upstream app { server 127.0.0.1:81; server unix:/run/a.sock; }\n include sites-enabled/*; }\nstream { server { server_name tcp.test; } }",
			"/etc/nginx/sites-enabled/shop":  "-> /etc/nginx/sites-available/shop",
			"/etc/nginx/sites-available/off": "server { server_name off.test; }",
			"/etc/nginx/sites-available/shop": `server { listen 80; server_name shop.test _ *.shop.test ~^x 10.0.0.1; return 301 https://${host}$request_uri; }
				# server { server_name commented.test; }
				server { listen 80; listen 10.0.0.1:8443 ssl; server_name "Shop.test" .www.test; add_header X "a;b}";
					location / { proxy_pass http://app; } location ~ "\.php{1}$" { fastcgi_pass unix:/run/php.sock; } }
				server { server_name broken.test; root /srv; include sites-enabled/none;`,
		}, want: []string{
			"http://broken.test :80 /=/srv",
			`https://shop.test 10.0.0.1:8443 /=127.0.0.1:81 /=unix:/run/a.sock \.php{1}$=unix:/run/php.sock`,
			`https://www.test 10.0.0.1:8443 /=127.0.0.1:81 /=unix:/run/a.sock \.php{1}$=unix:/run/php.sock`,
		}},
		"nginx that includes itself": {files: map[string]string{
			"/etc/nginx/nginx.conf": "http { include a; }", "/etc/nginx/a": "include a; include a; include a; server { server_name a.test; }",
		}, want: []string{"http://a.test :80"}},
		"caddy": {files: map[string]string{
			"/etc/caddy/Caddyfile": "{\n email a@a.test\n}\n(app) {\n reverse_proxy :3000\n}\na.test,\n http://b.test:8080 {\n import app\n redir https://{host}{uri}\n" +
				" handle_path /api/* {\n reverse_proxy {\n to api:1 unix//run/b.sock\n }\n }\n}\nimport conf.d/*\n:80 {\n}",
			"/etc/caddy/conf.d/c": "c.test {\n root * /srv/c\n}",
		}, want: []string{
			"https://a.test :443 /=localhost:3000 /api/*=api:1 /api/*=unix:/run/b.sock",
			"http://b.test :8080 /=localhost:3000 /api/*=api:1 /api/*=unix:/run/b.sock", "https://c.test :443 /=/srv/c",
		}},
		"caddy without braces": {files: map[string]string{"/etc/caddy/Caddyfile": "a.test\nreverse_proxy /x https://b.test\n"}, want: []string{"https://a.test :443 /x=b.test:443"}},
		"apache": {files: map[string]string{
			"/etc/httpd/conf/httpd.conf": "ServerName global.test\nIncludeOptional conf.d/*.conf",
			"/etc/httpd/conf.d/a.conf": "<VirtualHost *:8443>\n servername https://a.test:8443\n ServerAlias \\\n b.test\n SSLEngine on\n ProxyPass /no !\n" +
				"<Location \"/app\">\n ProxyPass \"http://127.0.0.1:9/\" retry=0\n</Location>\n DocumentRoot /srv\n</VirtualHost>",
		}, want: []string{"https://a.test :8443 /app=127.0.0.1:9 /=/srv", "https://b.test :8443 /app=127.0.0.1:9 /=/srv"}},
		"traefik files": {files: map[string]string{
			"/etc/traefik/dynamic/a.yml": "http:\n  routers:\n    a: {rule: 'Host(`a.test`) && PathPrefix(`/x`)', service: s, tls: {}}\n  services:\n    s: {loadBalancer: {servers: [{url: 'http://10.0.0.2:81'}]}}",
			"/etc/traefik/b.toml":        "[http.routers.b]\nrule = 'Host(`b.test`) && !Host(`not.test`)'\nentryPoints = ['web']",
		}, want: []string{"https://a.test :443 /x=10.0.0.2:81", "http://b.test :80"}},
		"containers": {containers: []server.Container{
			{Name: "a", State: "running", Routing: map[string]string{"traefik.http.routers.a.rule": "Host(`a.test`) || Host(`b.test`)", "traefik.http.routers.a.tls.certresolver": "le"}},
			{Name: "c", State: "running", Routing: map[string]string{"VIRTUAL_HOST": "c.test, www.c.test", "LETSENCRYPT_HOST": "www.c.test"}},
			{Name: "d", State: "exited", Routing: map[string]string{"VIRTUAL_HOST": "d.test"}},
		}, want: []string{"https://a.test :443 /=a", "https://b.test :443 /=a", "http://c.test :80 /=c", "https://www.c.test :443 /=c"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, test.files)
			m.containers = test.containers
			same(t, describeSites(m.Served(t.Context())), nil, test.want)
		})
	}
}

func FuzzProxySettings(f *testing.F) {
	f.Add("http { server { server_name a.test; location { proxy_pass ; } listen; } }")
	f.Add("a.test {\n reverse_proxy\n root\n import\n \"\n{\n}\n <VirtualHost\n ProxyPass x")
	f.Fuzz(func(t *testing.T, text string) {
		m := newMachine(t, map[string]string{"/etc/nginx/nginx.conf": " " + text, "/etc/caddy/Caddyfile": " " + text, "/etc/apache2/apache2.conf": " " + text})
		for _, domain := range m.Domains(t.Context()) {
			if strings.ContainsAny(domain, " /:@*$\n") {
				t.Errorf("%q is no domain", domain)
			}
		}
	})
}

// serve starts a listener that answers with the status. Given an expiry, it has
// a certificate for shop.test, which is returned as PEM.
func serve(t *testing.T, status int, expires time.Time) (port int, certificate string) {
	site := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(site.Close)
	port = site.Listener.Addr().(*net.TCPAddr).Port
	if expires.IsZero() {
		site.Start()
		return port, ""
	}
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"shop.test"}, NotBefore: time.Unix(0, 0), NotAfter: expires}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	site.StartTLS()
	return port, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func nginxSite(domain, listen string) string {
	return "http { server { server_name " + domain + "; listen " + listen + "; } }"
}

func TestCertificatesAreJudged(t *testing.T) {
	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	_, stranger := serve(t, 200, soon)
	for _, test := range []struct {
		domain, invalid string
		expires         time.Time
		untrusted       bool
	}{
		{domain: "shop.test", expires: soon},
		{domain: "shop.test", expires: soon.Add(-2 * time.Hour), invalid: "it has expired"},
		{domain: "other.test", expires: soon, invalid: "it is for another name"},
		{domain: "shop.test", expires: soon, untrusted: true, invalid: "its issuer is not trusted, or its chain is incomplete"},
	} {
		port, roots := serve(t, 301, test.expires)
		if test.untrusted {
			roots = stranger
		}
		m := newMachine(t, map[string]string{"/etc/nginx/nginx.conf": nginxSite(test.domain, fmt.Sprint(port, " ssl")), "/etc/ssl/cert.pem": roots})
		probes, err := m.Probes(t.Context(), server.Domains{})
		m.must(err)
		probes[0].Took = 0
		same(t, probes, err, []server.Probe{{Domain: test.domain, Status: 301, Certificate: &server.Certificate{Expires: test.expires, Invalid: test.invalid}}})
	}
}

func TestOnlyServedDomainsAreProbed(t *testing.T) {
	port, _ := serve(t, 502, time.Time{})
	m := newMachine(t, map[string]string{"/etc/nginx/nginx.conf": nginxSite("example.com", fmt.Sprint(port))})
	m.options.LookupHost = func(context.Context, string) ([]string, error) { return nil, &net.DNSError{IsNotFound: true} }
	if _, err := m.Probes(t.Context(), server.Domains{Domains: []string{"other.test"}}); err == nil {
		t.Error("a foreign domain was probed")
	}
	probes, err := m.Probes(t.Context(), server.Domains{Domains: []string{"EXAMPLE.com"}})
	if err != nil || probes[0].Status != 502 || probes[0].Up() || probes[0].Unresolved != "DNS has no address for it" {
		t.Errorf("got %+v, %v", probes, err)
	}
	same(t, m.listenerOf(server.Site{Address: "192.0.2.77"}), nil, "127.0.0.1")
}

func TestSiteCheckListsADomainForEachProxyThatHasIt(t *testing.T) {
	m := newMachine(t, map[string]string{
		"/etc/nginx/nginx.conf": nginxSite("shop.test", "443 ssl"), "/etc/caddy/Caddyfile": "http://shop.test {\n}\n",
	})
	sites, err := m.SiteCheck().List(t.Context())
	same(t, sites, err, []string{"https://shop.test", "http://shop.test"})
}

func TestSiteCheckRemembersASiteThatLeftTheSettings(t *testing.T) {
	port, _ := serve(t, 204, time.Time{})
	m := newMachine(t, map[string]string{"/etc/nginx/nginx.conf": nginxSite("shop.test", fmt.Sprint(port))})
	check := m.SiteCheck()
	sites, err := check.List(t.Context())
	same(t, sites, err, []string{fmt.Sprint("http://shop.test:", port)})
	m.write("/etc/nginx/nginx.conf", "")
	status, err := check.Probe(t.Context(), sites[0])
	same(t, status, err, 204)
	if _, err := check.Probe(t.Context(), fmt.Sprint("http://unlisted.test:", port)); err == nil {
		t.Error("a site that was never listed was probed")
	}
}
