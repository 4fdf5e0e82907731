//go:build lab

package web

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/e2e/lab/labtest"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram/telegramtest"
)

func turnOn(admin telegramtest.User, how string) {
	admin.Send("/web on " + how)
	admin.Press(admin.Wait("Approval needed", "web on "+how), "Approve")
}

func trusting(t *testing.T, certificates string) *tls.Config {
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(certificates)) {
		t.Fatalf("no certificate in %q", certificates)
	}
	return &tls.Config{RootCAs: roots}
}

func TestDirectGetsACertificate(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t)
	authority := startPebble(t, address)
	p := harness.Start(t, harness.Options{
		Config: fmt.Sprintf("[web]\ndirect_listen = %q\nacme_url = %q", address, authority.directory), Env: []string{"SSL_CERT_FILE=" + authority.trustFile},
	})
	turnOn(p.Admin, "direct elsewhere.test")
	p.Admin.Wait("no certificate for elsewhere.test", "must point at this server")
	turnOn(p.Admin, "direct pipe.test")
	p.Admin.Wait("The page is at https://pipe.test")
	d := harness.NewDevice(t, "https://pipe.test", address, trusting(t, authority.root))
	d.Pair(p.Admin, "Approve")

	authority.stop()
	p.Stop()
	p.Serve()
	p.Admin.Send("/web on direct pipe.test")
	p.Admin.Send("/new")
	p.Admin.Wait("Started a new conversation")
	d.Say("/status")
	d.Wait("https://pipe.test (direct)")
}

// The server block is the one in docs/web.md.
func TestProxyBehindNginx(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile(harness.Root(t) + "/docs/web.md")
	harness.Must(t, err)
	_, block, _ := strings.Cut(string(manual), "```nginx\n")
	block, _, _ = strings.Cut(block, "```")
	server := labtest.Start(t, labtest.Options{})
	server.Write("/etc/nginx/conf.d/pipe.conf", block)
	certificate := server.Run(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pipe -addext subjectAltName=DNS:pipe.example.com \
		-keyout /etc/ssl/private/pipe.key -out /etc/ssl/certs/pipe.pem 2>/dev/null; systemctl restart nginx; cat /etc/ssl/certs/pipe.pem`)
	p := server.StartPipe(labtest.PipeOptions{})
	p.Admin.Send("/web on direct pipe.example.com")
	p.Admin.Wait("/web on proxy DOMAIN")
	turnOn(p.Admin, "proxy pipe.example.com")
	p.Admin.Wait("The page is at https://pipe.example.com")

	d := harness.NewDevice(t, "https://pipe.example.com", server.Forward(443), trusting(t, certificate))
	d.Header.Set("X-Forwarded-For", "192.0.2.66")
	asked, _ := d.Pair(p.Admin, "Approve")
	harness.Contains(t, asked.Text, "from 127.0.0.1")
	d.Say("/run echo through nginx")
	d.Wait("through nginx")

	turnOn(p.Admin, "mikrus shop-7443.mikrus.test")
	p.Admin.Wait("The page is at https://shop-7443.mikrus.test")
	harness.Contains(t, server.Run("ss -Hltn sport = 7443"), "[::]:7443")
	d.Expect(502, "GET /", "")
}

// standIn announces an address as cloudflared does, and connects to nothing.
const standIn = `FROM %s
ENTRYPOINT ["sh", "-c", "echo 'INF Requesting new quick Tunnel on trycloudflare.com...' >&2; echo \"INF |  https://run-${5##*:}.trycloudflare.com  |\" >&2; exec sleep 600"]
`

func TestTunnelWithAStandIn(t *testing.T) {
	t.Parallel()
	image, dir := "pipe-lab-tunnel:"+strings.ToLower(rand.Text()[:8]), t.TempDir()
	harness.Must(t, os.WriteFile(dir+"/Dockerfile", fmt.Appendf(nil, standIn+"LABEL test=%q\n", labtest.TinyImage(t), image), 0o644))
	labtest.Docker(t, "build", "--quiet", "--network=none", "--tag", image, dir)
	t.Cleanup(func() { labtest.Docker(t, "rmi", "--force", image) })
	p := harness.Start(t, harness.Options{
		Config: fmt.Sprintf("[web]\ntunnel_image = %q", image), Env: []string{"DOCKER_HOST=" + cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock")},
	})
	container := func() string { return labtest.Docker(t, "ps", "--all", "--quiet", "--filter", "label=test="+image) }
	turnOn(p.Admin, "tunnel")
	announced := p.Admin.Wait("The page is at https://run-").Text

	id := container()
	harness.Contains(t, labtest.Docker(t, "inspect", "--format", `{{.Config.User}} mounts={{len .Mounts}} {{with .HostConfig}}drop={{.CapDrop}} add={{.CapAdd}} `+
		`{{.SecurityOpt}} privileged={{.Privileged}} ports={{len .PortBindings}} {{.NetworkMode}} {{.Memory}} {{.PidsLimit}}{{end}}`, id),
		"65534:65534 mounts=0 drop=[ALL] add=[] [no-new-privileges] privileged=false ports=0 host 134217728 64")
	port, found := strings.CutPrefix(labtest.Docker(t, "inspect", "--format", `{{join .Config.Cmd " "}}`, id), "tunnel --no-autoupdate --metrics 127.0.0.1:0 --url http://127.0.0.1:")
	if !found {
		t.Fatalf("the arguments are %s", port)
	}
	host := "run-" + port + ".trycloudflare.com"
	harness.Contains(t, announced, host)
	d := harness.DeviceBehindProxy(t, host, "127.0.0.1:"+port)
	d.Header.Set("Cf-Connecting-Ip", "192.0.2.7")
	asked, _ := d.Pair(p.Admin, "Approve")
	harness.Contains(t, asked.Text, "from 192.0.2.7")

	labtest.Docker(t, "kill", id)
	p.Admin.Wait("has moved to https://run-")
	p.Admin.Send("/web off")
	p.Admin.Wait("not on the internet")
	if left := container(); left != "" {
		t.Errorf("%s is left", left)
	}
}
