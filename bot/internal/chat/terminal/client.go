package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/pipe-chatops/pipe/bot/internal/socket"
)

// ErrNoDaemon reports that nothing listens in the data directory.
var ErrNoDaemon = errors.New("Pipe is not running")

var errHungUp = errors.New("Pipe has stopped or restarted. Run pipe again; what it had left to say is kept.")

// leaveLimit bounds the wait for the server to free the conversation.
const leaveLimit = 2 * time.Second

// Client is a connection to the daemon, good for one Chat.
type Client struct {
	dataDir string
	wire    *wire[event, request]
}

// Options are a chat's surroundings.
type Options struct {
	// In and Out give line editing if both are terminals. Otherwise lines are
	// sent one at a time, and progress goes to Err.
	In       io.Reader
	Out, Err io.Writer
	// Only, if set, is the one line that is sent. In then answers its card.
	Only string
	// Greeting is Markdown that opens an interactive chat.
	Greeting string
	// HoldsSecret keeps a line out of the history. If nil, none is saved.
	HoldsSecret func(line string) bool
}

// Listening reports whether a Server is there.
func Listening(dataDir string) bool {
	conn, err := socket.Dial(dataDir, socketName)
	return err == nil && conn.Close() == nil
}

// Dial connects to the Server in the data directory.
func Dial(dataDir string) (*Client, error) {
	conn, err := socket.Dial(dataDir, socketName)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, ErrNoDaemon
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s belongs to another user; run pipe as that user, or with sudo", dataDir)
	case err != nil:
		return nil, fmt.Errorf("join Pipe in %s: %w", dataDir, err)
	}
	return &Client{dataDir: dataDir, wire: newWire[event, request](conn)}, nil
}

// Chat runs until the person leaves, the input ends or ctx does, and closes
// the connection. A read of In that is under way cannot be cancelled, so one
// goroutine may remain until In yields or is closed.
func (c *Client) Chat(ctx context.Context, options Options) error {
	in, out := asTerminal(options.In), asTerminal(options.Out)
	capable := os.Getenv("TERM") != "dumb"
	interactive := in != nil && out != nil && capable && options.Only == ""

	events := make(chan event, 64)
	var receiver sync.WaitGroup
	receiver.Go(func() {
		defer close(events)
		for e, err := c.wire.read(); err == nil; e, err = c.wire.read() {
			events <- e
		}
	})
	defer c.wire.conn.Close()
	defer receiver.Wait()

	s := &session{wire: c.wire, events: events}
	s.view = newView(plainScreen{options.Out, options.Err}, style{colour: out != nil && capable && os.Getenv("NO_COLOR") == ""})
	defer s.leave()
	if err := s.send(request{Interactive: interactive}); err != nil {
		return err
	}
	if options.Only != "" {
		return s.runOnce(ctx, options.Only, options.In)
	}
	if !interactive {
		return s.runPlain(ctx, options.In)
	}
	e, err := openEditor(in, out, loadHistory(filepath.Join(c.dataDir, historyName), options.HoldsSecret))
	if err != nil {
		return err
	}
	defer e.close()
	return s.runInteractive(ctx, e, options.Greeting)
}

// asTerminal returns the stream's file if that is a terminal.
func asTerminal[Stream any](stream Stream) *os.File {
	if file, ok := any(stream).(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// produce delivers what next returns, until it fails or ctx ends.
func produce(ctx context.Context, next func() (string, error)) (texts <-chan string, failure <-chan error) {
	out, failed := make(chan string), make(chan error, 1)
	go func() {
		for {
			text, err := next()
			if err != nil {
				failed <- err
				return
			}
			select {
			case out <- text:
			case <-ctx.Done():
				return
			}
		}
	}()
	return out, failed
}
