// Package httpd runs HTTP servers with bounds on their connections and waits.
package httpd

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const shutdownGrace = 2 * time.Second

// Server says how to serve. Only TLS is optional.
type Server struct {
	Handler        http.Handler
	TLS            *tls.Config
	MaxConnections int
	Log            *slog.Logger
}

// Serve serves until ctx ends, which also ends every request's context, and
// closes the listener.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	listener = netutil.LimitListener(listener, s.MaxConnections)
	level := slog.LevelWarn
	if s.TLS != nil {
		// Every port scanner fails a handshake.
		listener, level = tls.NewListener(listener, s.TLS), slog.LevelDebug
	}
	server := &http.Server{
		Handler: s.Handler, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), level),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // What outlasts the grace is closed next.
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return errors.Join(err, server.Close())
	}
	return server.Close()
}
