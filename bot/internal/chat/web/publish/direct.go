package publish

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
	"golang.org/x/sync/errgroup"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

var errNoCertificate = errors.New("Pipe got no certificate")

// openDirect proves the domain on the page's own port (TLS-ALPN-01), so port 80 is not needed.
func (p *Publisher) openDirect(ctx context.Context, listener net.Listener, host string, ready func(host string)) error {
	group, ctx := errgroup.WithContext(ctx)
	client := chat.NewHTTPClient()
	defer client.CloseIdleConnections()
	domain, _, _ := strings.Cut(host, ":")
	manager := &autocert.Manager{
		Prompt: autocert.AcceptTOS, Email: p.Settings.ACMEEmail, HostPolicy: autocert.HostWhitelist(domain),
		Cache:  autocert.DirCache(filepath.Join(p.DataDir, "certificates")),
		Client: &acme.Client{DirectoryURL: p.Settings.ACMEURL, HTTPClient: &http.Client{Transport: mortalTransport{ctx, client.Transport}}},
	}
	group.Go(func() error { return p.serve(ctx, listener, Door{Host: host, Client: Peer}, manager.TLSConfig()) })
	group.Go(func() error {
		// Asking now, as a browser would, brings a failure to the admin and not to a visitor.
		hello := &tls.ClientHelloInfo{ServerName: domain, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}}
		if _, err := manager.GetCertificate(hello); err != nil {
			return fmt.Errorf("%w for %s (%w). The domain must point at this server, and port 443 must be open to the internet.", errNoCertificate, domain, err)
		}
		ready(host)
		return nil
	})
	return group.Wait()
}

// mortalTransport makes no request after its context has ended. It is the only
// way to stop a manager, which takes no context and renews for ever.
type mortalTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t mortalTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(t.ctx)
	context.AfterFunc(r.Context(), cancel)
	return t.next.RoundTrip(r.WithContext(ctx))
}
