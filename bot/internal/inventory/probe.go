package inventory

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	probeTimeout   = 8 * time.Second
	parallelProbes = 16
)

// Probes asks served domains for their front page, their certificate and
// their addresses. It refuses a domain that the machine does not serve.
func (inv *Inventory) Probes(ctx context.Context, only server.Domains) ([]server.Probe, error) {
	found, _ := inv.Sites(ctx)
	sites := found.Sites
	if len(only.Domains) > 0 {
		sites = nil
	}
	for _, domain := range only.Domains {
		i := slices.IndexFunc(found.Sites, func(site server.Site) bool { return strings.EqualFold(site.Domain, domain) })
		if i < 0 {
			return nil, fmt.Errorf("%q is not among the domains that this machine serves, and only those are probed", domain)
		}
		sites = append(sites, found.Sites[i])
	}
	probes, roots := make([]server.Probe, len(sites)), sync.OnceValue(inv.trustedRoots)
	var group errgroup.Group
	group.SetLimit(parallelProbes)
	for i, site := range sites {
		group.Go(func() error {
			var chain []*x509.Certificate
			if probes[i], chain = inv.visit(ctx, site); len(chain) > 0 {
				probes[i].Certificate = describeCertificate(site.Domain, chain, roots())
			}
			probes[i].Addresses, probes[i].Unresolved = inv.resolve(ctx, site.Domain)
			return ctx.Err()
		})
	}
	return probes, group.Wait()
}

// visit connects to the machine's own listener, whatever DNS says, and follows
// no redirect: settings cannot send it anywhere else.
func (inv *Inventory) visit(ctx context.Context, site server.Site) (server.Probe, []*x509.Certificate) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe := server.Probe{Domain: site.Domain}
	presented := make(chan []*x509.Certificate, 1)
	transport := &http.Transport{
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 64 << 10,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(inv.listenerOf(site), strconv.Itoa(site.Port)))
		},
		// The certificate is judged apart, so that a bad one is still described.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
			select {
			case presented <- state.PeerCertificates:
			default:
			}
			return nil
		}},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, schemeOf(site)+"://"+site.Domain+"/", nil)
	if err != nil {
		probe.Silent = err.Error()
		return probe, nil
	}
	request.Header.Set("User-Agent", "pipe-watcher")
	started := time.Now()
	if response, err := transport.RoundTrip(request); err != nil {
		probe.Silent = whySilent(err, site.Port)
	} else {
		response.Body.Close()
		probe.Status, probe.Took = response.StatusCode, time.Since(started)
	}
	select {
	case chain := <-presented:
		return probe, chain
	default:
		return probe, nil
	}
}

func schemeOf(site server.Site) string {
	if site.TLS {
		return "https"
	}
	return "http"
}

// listenerOf trusts a site's own address only if the machine has that address.
func (inv *Inventory) listenerOf(site server.Site) string {
	address, err := netip.ParseAddr(site.Address)
	if err != nil || address.IsLoopback() && inv.files.root != "/" {
		return inv.options.Loopback
	}
	own, _ := net.InterfaceAddrs()
	sockets, _, _ := inv.sockets()
	if address.IsLoopback() ||
		slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), site.Address+"/") }) ||
		slices.ContainsFunc(sockets, func(s socket) bool { return s.local.Addr() == address }) {
		return site.Address
	}
	return inv.options.Loopback
}

// whySilent never quotes the error, which may hold whatever the site sent.
func whySilent(err error, port int) string {
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Sprintf("nothing listens on port %d", port)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("no answer within %s", probeTimeout)
	case strings.Contains(err.Error(), "tls:"):
		return "the TLS handshake failed"
	default:
		return "the connection ended without an HTTP answer"
	}
}

// trustedRoots reads the machine's trust store anew, which notices a new
// authority and keeps no memory between probes. Nil means this process's own.
func (inv *Inventory) trustedRoots() *x509.CertPool {
	for _, bundle := range []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"} {
		if pool := x509.NewCertPool(); pool.AppendCertsFromPEM([]byte(inv.files.text(bundle))) {
			return pool
		}
	}
	return nil
}

func describeCertificate(domain string, chain []*x509.Certificate, roots *x509.CertPool) *server.Certificate {
	leaf, intermediates := chain[0], x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	described := &server.Certificate{Issuer: cmp.Or(strings.Join(leaf.Issuer.Organization, ", "), leaf.Issuer.CommonName), Expires: leaf.NotAfter}
	// Only Cloudflare ever sees its origin certificates, and only it trusts them.
	behindCloudflare := strings.HasPrefix(strings.Join(leaf.Issuer.OrganizationalUnit, ""), "CloudFlare Origin SSL")
	switch _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates}); {
	case time.Now().After(leaf.NotAfter):
		described.Invalid = "it has expired"
	case time.Now().Before(leaf.NotBefore):
		described.Invalid = "it is not valid yet"
	case leaf.VerifyHostname(domain) != nil:
		described.Invalid = "it is for another name"
	case err != nil && !behindCloudflare:
		described.Invalid = "its issuer is not trusted, or its chain is incomplete"
	}
	return described
}

func (inv *Inventory) resolve(ctx context.Context, domain string) (addresses []string, unresolved string) {
	switch path.Ext(domain) {
	case ".test", ".example", ".invalid", ".localhost", ".local", ".localdomain", ".internal", ".lan", ".home", ".arpa", ".onion":
		return nil, ""
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	addresses, err := inv.options.LookupHost(ctx, domain)
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return nil, "DNS has no address for it"
	}
	if err != nil {
		return nil, "the DNS look-up failed or timed out"
	}
	return addresses, ""
}
