package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Link leads to one approved MCP server and nowhere else. Either Stdio is
// set, or HTTP and Endpoint are.
type Link struct {
	// Stdio reads the server's standard output and writes its standard input.
	Stdio io.ReadWriteCloser
	// HTTP streams requests for Endpoint, a stand-in. The core puts in the
	// server's address and credentials.
	HTTP     *http.Client
	Endpoint string
}

// Connection is a greeted server. After an error the core closes it.
type Connection interface {
	// Tools asks the server what it offers now.
	Tools(ctx context.Context) ([]RemoteTool, error)
	// Call is made only when the gate has allowed it.
	Call(ctx context.Context, tool string, args json.RawMessage) (RemoteResult, error)
	Close() error
}

// RemoteTool is a tool in its server's own words. The core pins all of it.
type RemoteTool struct {
	Name, Description   string
	Schema, Annotations json.RawMessage
	ReadOnly            bool
}

// RemoteResult is a server's answer, which Failed marks as an error.
type RemoteResult struct {
	Text   string
	Failed bool
}

// connections holds a connection for each open link.
type connections struct {
	mu     sync.Mutex
	byLink map[uint64]Connection
}

func (c *connections) add(link uint64, connection Connection) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byLink == nil {
		c.byLink = map[uint64]Connection{}
	}
	c.byLink[link] = connection
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.byLink, link)
	}
}

func (c *connections) find(link uint64) (Connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if connection := c.byLink[link]; connection != nil {
		return connection, nil
	}
	return nil, errors.New("the link is closed")
}

func (s *server) Attach(stream wire.Plugin_AttachServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	open := first.GetOpen()
	if open == nil || s.plugin.Connect == nil {
		return errors.New("a link needs an Open, and a plugin that sets Connect")
	}
	pipe := newLinkPipe(stream)
	defer pipe.near.Close()
	connection, err := s.plugin.Connect(stream.Context(), pipe.link(open.GetHttp()))
	if err != nil {
		return err
	}
	defer s.connections.add(open.GetLink(), connection)()
	if err = pipe.send(&wire.Frame{Frame: &wire.Frame_Ready{Ready: true}}); err == nil {
		select {
		case <-pipe.closing:
		case <-stream.Context().Done():
		}
	}
	return errors.Join(err, connection.Close())
}

func (s *server) ListTools(ctx context.Context, request *wire.ListToolsRequest) (*wire.RemoteTools, error) {
	connection, err := s.connections.find(request.GetLink())
	if err != nil {
		return nil, err
	}
	tools, err := connection.Tools(ctx)
	encoded := &wire.RemoteTools{}
	for _, t := range tools {
		encoded.Tools = append(encoded.Tools, &wire.RemoteTool{
			Name: valid(t.Name), Description: valid(t.Description), ReadOnly: t.ReadOnly,
			Schema: valid(string(t.Schema)), Annotations: valid(string(t.Annotations)),
		})
	}
	return encoded, err
}

func (s *server) CallTool(ctx context.Context, request *wire.CallToolRequest) (*wire.RemoteResult, error) {
	connection, err := s.connections.find(request.GetLink())
	if err != nil {
		return nil, err
	}
	result, err := connection.Call(ctx, request.GetTool(), request.GetArgs())
	return &wire.RemoteResult{Text: valid(result.Text), Failed: result.Failed}, err
}

// linkPipe presents a link's stream as a connection, near. Its two goroutines
// end when near is closed and the stream's handler has returned.
type linkPipe struct {
	stream    wire.Plugin_AttachServer
	near, far net.Conn
	// closing is closed when the core asks for the end.
	closing chan struct{}
	sending sync.Mutex
}

func newLinkPipe(stream wire.Plugin_AttachServer) *linkPipe {
	p := &linkPipe{stream: stream, closing: make(chan struct{})}
	p.near, p.far = net.Pipe()
	go p.receive()
	go func() {
		defer p.far.Close()
		_ = wire.SendData(p.far, p.send) // Whoever uses near meets the closed pipe.
	}()
	return p
}

func (p *linkPipe) receive() {
	defer p.far.Close()
	announce := sync.OnceFunc(func() { close(p.closing) })
	for {
		frame, err := p.stream.Recv()
		if err != nil {
			return
		}
		if frame.GetClose() {
			announce()
		} else {
			_, _ = p.far.Write(frame.GetData()) // Once near is closed, only a close still matters.
		}
	}
}

func (p *linkPipe) send(frame *wire.Frame) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	return p.stream.Send(frame)
}

func (p *linkPipe) link(overHTTP bool) Link {
	if !overHTTP {
		return Link{Stdio: p.near}
	}
	only := make(chan net.Conn, 1)
	only <- p.near
	close(only)
	transport := &http.Transport{
		Protocols: &http.Protocols{}, MaxConnsPerHost: 1,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			if conn, unused := <-only; unused {
				return conn, nil
			}
			return nil, net.ErrClosed
		},
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	return Link{HTTP: &http.Client{Transport: transport}, Endpoint: "http://server.invalid/"}
}
