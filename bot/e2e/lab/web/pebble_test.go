//go:build lab

package web

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// pebble is a certificate authority that really validates its challenges.
type pebble struct {
	// trustFile vouches for directory; root signs what it issues.
	directory, trustFile, root string
	stop                       func()
}

// startPebble finds pipe.test at the given loopback address, and no other name anywhere.
func startPebble(t *testing.T, site string) pebble {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	harness.Must(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	dir, api, management := t.TempDir(), harness.FreeAddress(t), harness.FreeAddress(t)
	_, port, _ := net.SplitHostPort(site)
	for name, content := range map[string][]byte{
		"cert.pem": certificate, "key.pem": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"config.json": fmt.Appendf(nil, `{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": "cert.pem", "privateKey": "key.pem",
			"httpPort": %s, "tlsPort": %[3]s}}`, api, management, port),
	} {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	cmd := exec.Command("pebble", "-config", "config.json", "-dnsserver", serveDNS(t))
	cmd.Dir, cmd.Env, cmd.Stdout = dir, []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0"}, t.Output()
	harness.Must(t, cmd.Start())
	p := pebble{directory: "https://" + api + "/dir", trustFile: filepath.Join(dir, "cert.pem"), stop: sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // It was killed.
	})}
	t.Cleanup(p.stop)
	for _, request := range [][2]string{{api, "GET /dir"}, {management, "GET /roots/0"}} {
		client := harness.NewDevice(t, "https://"+request[0], request[0], trusting(t, string(certificate)))
		chattest.Eventually(t, "Pebble to start", func() bool {
			var status int
			status, p.root = client.Try(request[1], "")
			return status == 200
		})
	}
	return p
}

func serveDNS(t *testing.T) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	harness.Must(t, err)
	var server sync.WaitGroup
	t.Cleanup(func() { conn.Close(); server.Wait() })
	server.Go(func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(packet[:n]) != nil || len(message.Questions) != 1 {
				continue
			}
			message.Response, message.Authoritative = true, true
			if q := message.Questions[0]; q.Type == dnsmessage.TypeA && q.Name.String() == "pipe.test." {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
				}}
			}
			if answer, err := message.Pack(); err == nil {
				_, _ = conn.WriteTo(answer, from) // Pebble asks again.
			}
		}
	})
	return conn.LocalAddr().String()
}
