package publish

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/httpd"
)

// MaxConnections bounds each door.
const MaxConnections = 256

// open serves the page until ctx ends or the way fails. It calls ready once the page answers.
func (p *Publisher) open(ctx context.Context, plan Plan, ready func(host string)) error {
	listener, err := p.listen(plan.Way)
	if err != nil {
		return err
	}
	defer listener.Close()
	switch plan.Way {
	case Direct:
		return p.openDirect(ctx, listener, plan.Host, ready)
	case Tunnel:
		return p.openTunnel(ctx, listener, ready)
	default:
		ready(plan.Host)
		return p.serve(ctx, listener, Door{Host: plan.Host, Client: lastIn("X-Forwarded-For")}, nil)
	}
}

func (p *Publisher) listen(way Way) (net.Listener, error) {
	network, address, cure := "tcp", "127.0.0.1:0", "Try again."
	switch way {
	case Direct:
		address, cure = p.Settings.DirectListen, "If a web server has that port, put the page behind it with /web on proxy DOMAIN, or use /web on tunnel."
	case Proxy:
		address, cure = p.Settings.ProxyListen, "Set web.proxy_listen to a free address."
		if strings.HasPrefix(address, ":") {
			address = "127.0.0.1" + address
		}
	case Mikrus:
		network, address, cure = "tcp6", "[::]:"+mikrusPort, "Free that port, or use /web on tunnel."
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, fmt.Errorf("Pipe cannot listen for the page (%w). %s", err, cure)
	}
	return listener, nil
}

func (p *Publisher) serve(ctx context.Context, listener net.Listener, door Door, secure *tls.Config) error {
	return httpd.Server{Handler: p.Handler(door), TLS: secure, MaxConnections: MaxConnections, Log: p.Log}.Serve(ctx, listener)
}

// Peer returns the address at the other end of a request's connection.
func Peer(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // Those that are no address share the zero one.
	return peer.Addr().Unmap().WithZone("")
}

// lastIn trusts only what the nearest proxy added to a header; a client can write the rest.
func lastIn(header string) func(*http.Request) netip.Addr {
	return func(r *http.Request) netip.Addr {
		list := strings.Join(r.Header.Values(header), ",")
		client, err := netip.ParseAddr(strings.TrimSpace(list[strings.LastIndexByte(list, ',')+1:]))
		if err != nil {
			return Peer(r)
		}
		// A zone is free text, and admins read this address.
		return client.Unmap().WithZone("")
	}
}
