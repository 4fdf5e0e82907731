package app

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/pipe-chatops/pipe/bot/internal/httpd"
)

const maxConnections = 64

// serveHTTP listens now, so that a taken port stops the start, and serves
// while the daemon runs.
func (a *App) serveHTTP(setting, address string, handler http.Handler) error {
	listener, err := a.listen(setting, address)
	if err == nil {
		a.serveOn(setting, listener, handler)
	}
	return err
}

// listen takes an address with no host to mean loopback.
func (a *App) listen(setting, address string) (net.Listener, error) {
	if host, port, _ := net.SplitHostPort(address); host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; choose another address", setting, err)
	}
	a.closers = append(a.closers, func() error { _ = listener.Close(); return nil }) // Serve may have closed it.
	a.log.Info("listening", "for", setting, "address", listener.Addr().String())
	if bound, ok := listener.Addr().(*net.TCPAddr); ok && !bound.IP.IsLoopback() {
		a.log.Warn(setting + " is open beyond this machine, without TLS; prefer 127.0.0.1 behind a reverse proxy")
	}
	return listener, nil
}

func (a *App) serveOn(setting string, listener net.Listener, handler http.Handler) {
	a.services = append(a.services, func(ctx context.Context) error {
		if err := (httpd.Server{Handler: handler, MaxConnections: maxConnections, Log: a.log}).Serve(ctx, listener); err != nil {
			return fmt.Errorf("%s: %w", setting, err)
		}
		return nil
	})
}
