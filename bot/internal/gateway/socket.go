package gateway

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/pipe-chatops/pipe/bot/internal/socket"
)

// On the socket, the bridge sends a line with its token, which may be empty,
// and gets back welcome or the reason for a refusal. MCP's stdio framing follows.
const (
	socketName = "mcp.sock"
	welcome    = "ok"
	maxBridges = 32
	maxFrame   = 4 << 20
	greetLimit = 30 * time.Second
)

// Listen opens the socket that Bridge dials.
func Listen(dataDir string) (*net.UnixListener, error) {
	listener, err := socket.Listen(dataDir, socketName)
	if err != nil {
		return nil, fmt.Errorf("open the MCP socket in %s: %w", dataDir, err)
	}
	return listener, nil
}

// Serve answers bridges until ctx ends, and closes the listener.
func (g *Gateway) Serve(ctx context.Context, listener *net.UnixListener) error {
	var bridges sync.WaitGroup
	defer bridges.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	room := semaphore.NewWeighted(maxBridges)
	for room.Acquire(ctx, 1) == nil {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return fmt.Errorf("accept an MCP client: %w", err)
		}
		bridges.Go(func() {
			defer room.Release(1)
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			if err := g.serveBridge(ctx, conn); err != nil && ctx.Err() == nil {
				g.Log.Warn("an MCP client's connection ended", "error", err)
			}
		})
	}
	return nil
}

func (g *Gateway) serveBridge(ctx context.Context, conn *net.UnixConn) error {
	reader := bufio.NewReader(conn)
	_ = conn.SetReadDeadline(time.Now().Add(greetLimit)) // Fails only on a closed connection.
	id, err := g.identify(ctx, conn, reader)
	if err != nil {
		fmt.Fprintln(conn, err)
		return err
	}
	_ = conn.SetReadDeadline(time.Time{})
	fmt.Fprintln(conn, welcome)
	return g.server(id).Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(reader), Writer: conn, MaxLineLength: maxFrame})
}

// identify gives an agent without a token an id of its own, so that it cannot
// read another's approvals.
func (g *Gateway) identify(ctx context.Context, conn *net.UnixConn, reader *bufio.Reader) (string, error) {
	user, err := socket.PeerUser(conn)
	if err != nil {
		return "", err
	}
	line, err := reader.ReadSlice('\n')
	if err != nil {
		return "", fmt.Errorf("read the greeting: %w", err)
	}
	if value := strings.TrimSpace(string(line)); value != "" {
		token, err := g.Tokens.Check(ctx, value)
		return token.ID, err
	}
	return localPrefix + user + "#" + strings.ToLower(rand.Text()[:8]), nil
}
