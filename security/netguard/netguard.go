// Package netguard makes HTTP requests that reach public addresses only.
//
// The check is on the address that is really dialled, after name resolution and
// for every redirect, so neither a DNS answer nor a Location header can point a
// request at this server, its private network or a cloud metadata service. It
// does not judge what a request carries, and a service that this server offers
// on a public address counts as public.
package netguard

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

// ErrBlocked is wrapped by the error of every request that the guard refuses.
var ErrBlocked = errors.New("blocked")

const maxRedirects = 5

// Public reports whether addr is an ordinary address on the internet.
func Public(addr netip.Addr) bool {
	addr = addr.Unmap()
	if ssrf.IPv6NAT64Prefix.Contains(addr) { // as public as the IPv4 address inside it
		raw := addr.As16()
		addr = netip.AddrFrom4([4]byte(raw[12:]))
	}
	// Azure serves its platform endpoint from a public range.
	azure := netip.AddrFrom4([4]byte{168, 63, 129, 16})
	return addr.IsValid() && addr != azure && ssrf.New().SafeAddr(addr) == nil
}

// Origin returns the scheme, host and port of an HTTP address in one spelling,
// such as "https://example.com:443", so that origins can be compared.
func Origin(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil {
		// The parser's message repeats the address, which may hold a password.
		return "", errors.New("the address is not a valid URL")
	}
	return origin(u)
}

func origin(u *url.URL) (string, error) {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	if port == "" || u.Hostname() == "" {
		return "", fmt.Errorf("%q is not an http:// or https:// address", u.Redacted())
	}
	if u.Port() != "" {
		port = u.Port()
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port), nil
}

// Transport is an [http.RoundTripper] for public addresses. It ignores proxy
// settings, since a proxy would dial for it, and follows no redirects itself.
// Callers bound the time and the size of the body.
type Transport struct {
	exempt map[string]bool
	// The two keep separate connections, so that one to an exempt origin is
	// never reused for anything else.
	guarded, open *http.Transport
}

// NewTransport returns a Transport that also reaches the origins of the exempt
// addresses, wherever they are. Only an operator should choose those.
func NewTransport(exempt ...string) (*Transport, error) {
	t := &Transport{exempt: map[string]bool{}, guarded: newPool(checkDial), open: newPool(nil)}
	for _, address := range exempt {
		origin, err := Origin(address)
		if err != nil {
			return nil, err
		}
		t.exempt[origin] = true
	}
	return t, nil
}

func newPool(control func(network, address string, conn syscall.RawConn) error) *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: 15 * time.Second, Control: control}).DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    15 * time.Second,
		IdleConnTimeout:        30 * time.Second,
		MaxIdleConns:           16,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

func checkDial(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !Public(target.Addr()) {
		return fmt.Errorf("%w: %s is not a public address", ErrBlocked, address)
	}
	return nil
}

// RoundTrip makes one request.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	origin, err := origin(request.URL)
	switch {
	case err != nil:
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fmt.Errorf("%w: %w", ErrBlocked, err)
	case t.exempt[origin]:
		return t.open.RoundTrip(request)
	default:
		return t.guarded.RoundTrip(request)
	}
}

// CloseIdleConnections closes the connections kept for reuse.
func (t *Transport) CloseIdleConnections() {
	t.guarded.CloseIdleConnections()
	t.open.CloseIdleConnections()
}

// Client returns a client that follows up to five redirects through t. A
// redirect to another origin loses every header that could be a credential, and
// may neither carry the body along nor enter an exempt origin.
func (t *Transport) Client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: t.checkRedirect}
}

func (t *Transport) checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("%w: more than %d redirects", ErrBlocked, maxRedirects)
	}
	to, err := origin(next.URL)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBlocked, err)
	}
	foreign := false
	for _, earlier := range via {
		from, _ := origin(earlier.URL) // RoundTrip has accepted it
		foreign = foreign || from != to
	}
	switch {
	case !foreign:
		return nil
	case t.exempt[to]:
		return fmt.Errorf("%w: another site redirected to %s", ErrBlocked, to)
	case next.Body != nil && next.Body != http.NoBody:
		return fmt.Errorf("%w: a redirect would send the request's body to %s", ErrBlocked, to)
	}
	for name := range next.Header {
		if name != "User-Agent" && !strings.HasPrefix(name, "Accept") {
			delete(next.Header, name)
		}
	}
	return nil
}
