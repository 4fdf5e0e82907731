package gateway

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/socket"
)

// drainLimit is how long answers are awaited once the input has ended.
const drainLimit = 30 * time.Second

// ErrNoDaemon means that nothing listens in the data directory.
var ErrNoDaemon = errors.New("Pipe is not running")

// Bridge carries MCP between a client's stdio and the daemon, until the input
// has ended and been answered, or ctx ends. A read of in cannot be cancelled,
// so one goroutine may outlast it.
func Bridge(ctx context.Context, dataDir, token string, in io.Reader, out io.Writer) error {
	conn, err := socket.Dial(dataDir, socketName)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return ErrNoDaemon
	}
	if err != nil {
		return fmt.Errorf("reach the daemon (run this as the user that Pipe runs as): %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	fmt.Fprintln(conn, strings.Join(strings.Fields(token), ""))
	answers := frames(conn, 8*maxFrame)
	if !answers.Scan() || answers.Text() != welcome {
		return fmt.Errorf("the daemon refused the connection: %s", answers.Text())
	}
	b := &bridge{conn: conn}
	go b.forward(in)
	for answers.Scan() {
		if _, err := fmt.Fprintf(out, "%s\n", answers.Bytes()); err != nil {
			return err
		}
		if frame := peek(answers.Bytes()); frame.ID != nil && frame.Method == "" {
			b.unanswered.Add(-1)
			b.closeIfDone()
		}
	}
	if b.inputEnded.Load() || ctx.Err() != nil {
		return nil
	}
	return errors.New("the daemon closed the connection; its log says why")
}

type bridge struct {
	conn       *net.UnixConn
	unanswered atomic.Int64
	inputEnded atomic.Bool
}

func (b *bridge) forward(in io.Reader) {
	for requests := frames(in, maxFrame); requests.Scan(); {
		if frame := peek(requests.Bytes()); frame.ID != nil && frame.Method != "" {
			b.unanswered.Add(1)
		}
		fmt.Fprintf(b.conn, "%s\n", requests.Bytes())
	}
	b.inputEnded.Store(true)
	_ = b.conn.SetReadDeadline(time.Now().Add(drainLimit)) // Fails only on a closed connection.
	b.closeIfDone()
}

// closeIfDone waits for the last answer, as the server abandons its work when
// the connection ends.
func (b *bridge) closeIfDone() {
	if b.inputEnded.Load() && b.unanswered.Load() <= 0 {
		_ = b.conn.Close()
	}
}

type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
}

func peek(frame []byte) (e envelope) {
	_ = json.Unmarshal(frame, &e) // The daemon deals with a malformed one.
	return e
}

func frames(r io.Reader, limit int) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, limit)
	return scanner
}
