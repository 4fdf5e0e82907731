package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
	"github.com/pipe-chatops/pipe/security/netguard"
)

const (
	maxRequest = 2 << 20
	maxStreams = 8
)

// relay is the connection on which the plugin makes HTTP requests. Whatever
// they name, they go to the approved address, with its headers.
type relay struct {
	net.Conn
	settings  settings.Server
	meter     *meter
	client    *http.Client
	server    *http.Server
	accepting sync.WaitGroup
}

func newRelay(filled settings.Server, meter *meter) (*relay, error) {
	transport, err := netguard.NewTransport(filled.URL)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	r := &relay{Conn: near, settings: filled, meter: meter, client: transport.Client()}
	home, _ := netguard.Origin(filled.URL) // The transport has accepted it.
	guard := r.client.CheckRedirect
	r.client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if origin, _ := netguard.Origin(next.URL.String()); origin != home {
			return fmt.Errorf("it redirects to %s, which was not approved", next.URL.Host)
		}
		return guard(next, via)
	}
	r.server = &http.Server{
		Handler: r, Protocols: &http.Protocols{}, HTTP2: &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
		MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
	r.server.Protocols.SetUnencryptedHTTP2(true)
	r.accepting.Go(func() { _ = r.server.Serve(&single{conn: far, addr: far.LocalAddr()}) }) // It serves the connection on after it returns.
	return r, nil
}

// Close cancels the requests under way.
func (r *relay) Close() error {
	err := r.Conn.Close()
	r.accepting.Wait()
	r.client.CloseIdleConnections()
	return errors.Join(err, r.server.Close())
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if err := r.forward(w, request); err != nil {
		if !errors.Is(err, context.Canceled) {
			r.meter.fail(err)
		}
		panic(http.ErrAbortHandler) // How net/http breaks off a response.
	}
}

func (r *relay) forward(w http.ResponseWriter, request *http.Request) error {
	response, err := r.send(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if status := response.StatusCode; status == http.StatusUnauthorized || status == http.StatusForbidden {
		return fmt.Errorf("it refused Pipe with HTTP %d. Check its headers and secrets; Pipe cannot sign in through a browser", status)
	}
	copyProtocolHeaders(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	for next, control := r.meter.lines(response.Body), http.NewResponseController(w); ; {
		// The plugin hanging up is no fault of the server's.
		if control.Flush() != nil {
			return nil
		}
		line, err := next()
		_, _ = io.WriteString(w, line)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("its answer broke off (%w)", err)
		}
	}
}

func (r *relay) send(request *http.Request) (*http.Response, error) {
	if method := request.Method; method != http.MethodPost && method != http.MethodGet && method != http.MethodDelete {
		return nil, fmt.Errorf("the plugin asked for the method %q, which MCP does not use", method)
	}
	// Held whole, so that a redirect can send it again.
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, maxRequest))
	if err != nil {
		return nil, err
	}
	outgoing, err := http.NewRequestWithContext(request.Context(), request.Method, r.settings.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	copyProtocolHeaders(outgoing.Header, request.Header)
	for name, value := range r.settings.Headers {
		outgoing.Header.Set(name, value)
	}
	response, err := r.client.Do(outgoing)
	// The wrapper quotes the address, which may hold a secret.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("the connection failed (%w)", wrapped.Err)
	}
	return response, err
}

func copyProtocolHeaders(to, from http.Header) {
	for name, values := range from {
		if name == "Accept" || name == "Content-Type" || name == "Last-Event-Id" || strings.HasPrefix(name, "Mcp-") {
			to[name] = values
		}
	}
}

// single is a listener with one connection.
type single struct {
	conn net.Conn
	addr net.Addr
}

func (s *single) Accept() (net.Conn, error) {
	conn := s.conn
	if s.conn = nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (s *single) Close() error   { return nil }
func (s *single) Addr() net.Addr { return s.addr }
