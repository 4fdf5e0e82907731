package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const maxConnections = 64

// serveHTTP listens now, so that a taken port stops the start, and serves
// while the daemon runs. An address with no host means loopback.
func (a *App) serveHTTP(setting, address string, handler http.Handler) error {
	if host, port, _ := net.SplitHostPort(address); host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%s: %w; choose another address", setting, err)
	}
	a.closers = append(a.closers, func() error { _ = listener.Close(); return nil }) // Serve may have closed it.
	a.log.Info("listening", "for", setting, "address", listener.Addr().String())
	if bound, ok := listener.Addr().(*net.TCPAddr); ok && !bound.IP.IsLoopback() {
		a.log.Warn(setting + " is open beyond this machine, without TLS; prefer 127.0.0.1 behind a reverse proxy")
	}
	a.services = append(a.services, func(ctx context.Context) error {
		server := &http.Server{
			Handler: handler, BaseContext: func(net.Listener) context.Context { return ctx },
			ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
			ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
		}
		failed := make(chan error, 1)
		go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
		select {
		case err := <-failed:
			return fmt.Errorf("%s: %w", setting, err)
		case <-ctx.Done():
		}
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // What outlasts the grace is closed next.
		return server.Close()
	})
	return nil
}
