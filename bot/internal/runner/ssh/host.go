package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/pipe-chatops/pipe/bot/internal/runner"
	"github.com/pipe-chatops/pipe/bot/internal/runner/remote"
)

// stragglerGrace is how long a finished command's output may be silent before
// whatever holds it open is taken for a daemon.
const stragglerGrace = 3 * time.Second

// Host is one account on one server. It implements remote.Transport.
type Host struct {
	pool  *Pool
	route route
}

// Host resolves a destination by the ssh config, and does not connect.
func (p *Pool) Host(to Destination) (*Host, error) {
	r, err := p.configs.route(to)
	if err != nil {
		return nil, err
	}
	return &Host{pool: p, route: r}, nil
}

// String names the account, the address and any jump hosts.
func (h *Host) String() string { return h.route.String() }

// Identify returns the route and the server's key.
func (h *Host) Identify(ctx context.Context) (string, error) {
	l, err := h.pool.acquire(ctx, h.route)
	if err != nil {
		return "", err
	}
	defer h.pool.release(l)
	return h.String() + " " + ssh.FingerprintSHA256(l.hostKey), nil
}

var errDeadLink = errors.New("the connection is dead")

// Exec implements remote.Transport.
func (h *Host) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	code, err := h.exec(ctx, argv, stdin, stdout, stderr)
	if errors.Is(err, errDeadLink) {
		// Nothing has been sent, so a second attempt cannot run it twice.
		return h.exec(ctx, argv, stdin, stdout, stderr)
	}
	return code, err
}

func (h *Host) exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	l, err := h.pool.acquire(ctx, h.route)
	if err != nil {
		return 0, err
	}
	defer h.pool.release(l)
	select {
	case l.sessions <- struct{}{}:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	type ending struct {
		code int
		err  error
	}
	// The library's calls take no context; this goroutine ends with the connection at the latest.
	ended := make(chan ending, 1)
	go func() {
		defer func() { <-l.sessions }()
		code, err := h.session(ctx, l, "exec "+runner.Quote(argv...), stdin, stdout, stderr)
		ended <- ending{code, err}
	}()
	select {
	case end := <-ended:
		return end.code, end.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (h *Host) session(ctx context.Context, l *link, command string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	giveUp := time.AfterFunc(remote.ConnectLimit, func() { l.client.Close() })
	channel, requests, err := l.client.OpenChannel("session", nil)
	giveUp.Stop()
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return 0, fmt.Errorf("%s allows no further session; raise MaxSessions there: %w", h, err)
	} else if err != nil {
		h.pool.forget(l)
		l.client.Close()
		return 0, fmt.Errorf("%w: %w", errDeadLink, err)
	}
	exited := make(chan int, 1)
	go awaitExit(requests, exited)
	defer channel.Close()
	defer context.AfterFunc(ctx, func() { channel.Close() })()
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if accepted, err := channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{command})); err != nil {
		return 0, fmt.Errorf("%s closed the session: %w", h, err)
	} else if !accepted {
		return 0, fmt.Errorf("%s does not let this account run commands", h)
	}

	// These end when the channel closes.
	go func() {
		_, _ = io.Copy(channel, stdin) // A script need not read its input.
		_ = channel.CloseWrite()
	}()
	var copiers sync.WaitGroup
	var received atomic.Int64
	copiers.Go(func() { _, _ = io.Copy(counted{stdout, &received}, channel) })
	copiers.Go(func() { _, _ = io.Copy(counted{stderr, &received}, channel.Stderr()) })
	drained := make(chan struct{})
	go func() {
		copiers.Wait()
		close(drained)
	}()

	code, ok := <-exited
	if !ok {
		<-drained
		return 0, fmt.Errorf("%s closed the connection", h)
	}
	for {
		before := received.Load()
		select {
		case <-drained:
			return code, nil
		case <-time.After(stragglerGrace):
			if received.Load() == before {
				return code, nil
			}
		}
	}
}

// awaitExit delivers the command's exit code, or closes exited without one.
func awaitExit(requests <-chan *ssh.Request, exited chan<- int) {
	defer ssh.DiscardRequests(requests)
	defer close(exited)
	for request := range requests {
		var exit struct{ Status uint32 }
		switch {
		case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &exit) == nil:
			exited <- int(exit.Status)
			return
		case request.Type == "exit-signal":
			// The signal ended the shell around the script; ssh reports that the same way.
			exited <- 255
			return
		default:
			_ = request.Reply(false, nil)
		}
	}
}

type counted struct {
	io.Writer
	total *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.total.Add(int64(len(p)))
	return c.Writer.Write(p)
}
