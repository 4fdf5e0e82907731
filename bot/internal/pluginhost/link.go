package pluginhost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

const mcpName = "mcp"

// leaveTime is how long a plugin may take to say goodbye to a server.
const leaveTime = 3 * time.Second

// Link joins an MCP server to the plugin that speaks its protocol. The
// plugin's process lives until the link is closed.
type Link struct {
	host    *Host
	process *process
	id      uint64
	server  io.ReadWriteCloser
	stream  wire.Plugin_AttachClient
	cancel  context.CancelFunc

	// ready is closed when the server has been greeted, and ended when err is set.
	ready, ended chan struct{}
	err          error
	sending      sync.Mutex
	copying      sync.WaitGroup
}

// CanLink says why no MCP server can be used, if none can. It starts nothing.
func (h *Host) CanLink(ctx context.Context) error {
	_, err := h.linker(ctx)
	return err
}

func (h *Host) linker(ctx context.Context) (*plugin, error) {
	all, err := h.plugins(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		if p.enabled && (p.bundled && p.name == mcpName || p.manifest.GetGrants().GetMcp()) {
			return p, p.broken
		}
	}
	return nil, errors.New("MCP servers need the mcp plugin. Keep pipe-plugin-mcp beside pipe, and set enabled = true under [plugins.mcp].")
}

// Link returns when the plugin has greeted the server, whose bytes are its
// stdio or the serving end of an HTTP/2 connection. Ctx bounds only that.
// The link closes the server, also when it fails.
func (h *Host) Link(ctx context.Context, server io.ReadWriteCloser, overHTTP bool) (*Link, error) {
	l := &Link{host: h, id: h.links.Add(1), server: server, ready: make(chan struct{}), ended: make(chan struct{})}
	p, err := h.linker(ctx)
	if err == nil {
		l.process, err = h.acquire(ctx, p)
	}
	if err != nil {
		server.Close()
		return nil, err
	}
	life, cancel := context.WithCancel(l.process.life)
	l.cancel = cancel
	if l.stream, err = l.process.client.Attach(life); err != nil {
		err = l.explain(err)
		l.release()
		return nil, err
	}
	// If sending fails, receiving says why.
	_ = l.send(&wire.Frame{Frame: &wire.Frame_Open{Open: &wire.Open{Link: l.id, Http: overHTTP}}})
	l.copying.Go(l.toServer)
	l.copying.Go(l.toPlugin)
	select {
	case <-l.ready:
		return l, nil
	case <-l.ended:
		err = l.explain(l.err)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	l.release()
	return nil, err
}

func (l *Link) toServer() {
	defer close(l.ended)
	announce := sync.OnceFunc(func() { close(l.ready) })
	for {
		var frame *wire.Frame
		if frame, l.err = l.stream.Recv(); l.err != nil {
			return
		}
		if frame.GetReady() {
			announce()
		} else {
			_, _ = l.server.Write(frame.GetData()) // A server that is gone fails the reading too.
		}
	}
}

func (l *Link) toPlugin() {
	_ = wire.SendData(l.server, l.send) // The server's owner knows why it ended.
	l.sending.Lock()
	defer l.sending.Unlock()
	_ = l.stream.CloseSend()
}

func (l *Link) send(frame *wire.Frame) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	return l.stream.Send(frame)
}

// Tools asks the server for its tools. The plugin's word for them is unchecked.
func (l *Link) Tools(ctx context.Context) ([]*wire.RemoteTool, error) {
	listed, err := l.process.client.ListTools(ctx, &wire.ListToolsRequest{Link: l.id})
	return listed.GetTools(), l.explain(err)
}

// Call forwards a call that the gate has allowed.
func (l *Link) Call(ctx context.Context, tool string, args []byte) (*wire.RemoteResult, error) {
	result, err := l.process.client.CallTool(ctx, &wire.CallToolRequest{Link: l.id, Tool: tool, Args: args})
	return result, l.explain(err)
}

func (l *Link) explain(err error) error {
	switch code := status.Code(err); {
	case err == nil:
		return nil
	case code == codes.Unavailable || l.process.ended():
		return fmt.Errorf("the %s plugin %s", l.process.spec.name, l.process.explain())
	case code == codes.DeadlineExceeded:
		return context.DeadlineExceeded
	default:
		return errors.New(statusMessage(err))
	}
}

// Close lets the plugin end its session with the server, and closes both.
func (l *Link) Close() {
	l.copying.Go(func() { _ = l.send(&wire.Frame{Frame: &wire.Frame_Close{Close: true}}) })
	select {
	case <-l.ended:
	case <-time.After(leaveTime):
	}
	l.release()
}

func (l *Link) release() {
	l.cancel()
	l.server.Close()
	l.copying.Wait()
	l.host.release(l.process, true)
}
