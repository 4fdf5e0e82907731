// Package ssh reaches servers over SSH, with keys only and as the operator's
// ssh config says. It accepts a server's first host key and refuses a changed one.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/pipe-chatops/pipe/bot/internal/runner/remote"
)

const (
	keepAliveInterval = 30 * time.Second
	idleLimit         = 5 * time.Minute
	// maxSessions is half of OpenSSH's default, since a command that is being
	// killed still holds its place.
	maxSessions = 5
)

// Options configures a Pool.
type Options struct {
	// Home holds .ssh. ConfigFile, if set, replaces the user's and the system's config.
	Home, ConfigFile string
	// KnownHosts is the file in which Pipe records host keys.
	KnownHosts string
}

// Pool keeps one connection to each server while it is in use. It is safe for concurrent use.
type Pool struct {
	configs *configs
	known   *knownHosts
	// life ends with Close, and with it every connection.
	life    context.Context
	end     context.CancelFunc
	keepers sync.WaitGroup

	mu    sync.Mutex
	links map[string]*link
}

// link is one connection. Its first three fields are set when ready is closed.
type link struct {
	client  *ssh.Client
	hostKey ssh.PublicKey
	err     error

	key      string
	ready    chan struct{}
	sessions chan struct{}
	// users and used need the pool's lock.
	users int
	used  time.Time
}

// NewPool connects to nothing yet. The caller must Close it.
func NewPool(options Options) *Pool {
	p := &Pool{
		configs: &configs{home: options.Home, file: options.ConfigFile}, links: map[string]*link{},
		known: &knownHosts{file: options.KnownHosts, refused: map[string]ssh.PublicKey{}},
	}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends every connection.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.end()
	p.mu.Unlock()
	p.keepers.Wait()
	return nil
}

// acquire returns a route's connection, to be released. Callers share one attempt to connect.
func (p *Pool) acquire(ctx context.Context, r route) (*link, error) {
	key := r.key()
	p.mu.Lock()
	if p.life.Err() != nil {
		p.mu.Unlock()
		return nil, errors.New("Pipe is stopping")
	}
	l := p.links[key]
	if l == nil {
		l = &link{key: key, ready: make(chan struct{}), sessions: make(chan struct{}, maxSessions)}
		p.links[key] = l
		p.keepers.Go(func() { p.keep(l, r) })
	}
	l.users++
	p.mu.Unlock()

	var err error
	select {
	case <-l.ready:
		err = l.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		p.release(l)
		return nil, err
	}
	return l, nil
}

func (p *Pool) release(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.users, l.used = l.users-1, time.Now()
}

// forget keeps a link from being handed out again.
func (p *Pool) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.links[l.key] == l {
		delete(p.links, l.key)
	}
}

// retire forgets a link if it has been idle for long.
func (p *Pool) retire(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := l.users == 0 && time.Since(l.used) > idleLimit
	if idle && p.links[l.key] == l {
		delete(p.links, l.key)
	}
	return idle
}

// keep owns a connection from its start to its end.
func (p *Pool) keep(l *link, r route) {
	defer p.forget(l)
	ctx, cancel := context.WithTimeout(p.life, remote.ConnectLimit)
	dial := new(net.Dialer).DialContext
	if len(r) > 1 {
		var jump *link
		// The jump host's own attempt ends within the same limit, with a better message.
		if jump, l.err = p.acquire(p.life, r[:len(r)-1]); l.err == nil {
			defer p.release(jump)
			dial = jump.client.DialContext
		}
	}
	if l.err == nil {
		l.err = p.connect(ctx, l, r[len(r)-1], dial)
	}
	cancel()
	if l.err != nil {
		p.forget(l)
		close(l.ready)
		return
	}
	close(l.ready)

	closed := make(chan struct{})
	p.keepers.Go(func() {
		_ = l.client.Wait() // Its users see the cause.
		close(closed)
	})
	defer l.client.Close()
	defer context.AfterFunc(p.life, func() { l.client.Close() })()
	for {
		select {
		case <-closed:
			return
		case <-time.After(keepAliveInterval):
		}
		if p.retire(l) || !l.answers() {
			return
		}
	}
}

// answers finds out whether the server is still there, and keeps a firewall from forgetting the connection.
func (l *link) answers() bool {
	giveUp := time.AfterFunc(2*keepAliveInterval, func() { l.client.Close() })
	defer giveUp.Stop()
	_, _, err := l.client.SendRequest("keepalive@openssh.com", true, nil)
	return err == nil
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func (p *Pool) connect(ctx context.Context, l *link, h hop, dial dialer) error {
	keys := gatherKeys(ctx, h)
	if len(keys.signers) == 0 {
		return keys.explain(h)
	}
	expected, err := p.known.expected(h)
	if err != nil {
		return err
	}
	silent := fmt.Errorf("%s did not answer within %s", h.address, remote.ConnectLimit)
	conn, err := dial(ctx, "tcp", h.address)
	if err != nil {
		if deadline, _ := ctx.Deadline(); !time.Now().Before(deadline) {
			return silent
		}
		if failed, ok := errors.AsType[*net.OpError](err); ok {
			err = failed.Err
		}
		return fmt.Errorf("%s: %w", h.address, err)
	}
	var refusal error
	inTime := context.AfterFunc(ctx, func() { conn.Close() })
	connection, channels, requests, err := ssh.NewClientConn(conn, h.address, &ssh.ClientConfig{
		User: h.user, Auth: []ssh.AuthMethod{ssh.PublicKeys(keys.signers...)}, HostKeyAlgorithms: hostKeyAlgorithms(expected),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			if l.hostKey != nil { // A long connection renews its session keys.
				return ssh.FixedHostKey(l.hostKey)("", nil, key)
			}
			if refusal = p.known.verify(h, expected, key); refusal == nil {
				l.hostKey = key
			}
			return refusal
		},
	})
	switch {
	case !inTime():
		return silent
	case err == nil:
		l.client = ssh.NewClient(connection, channels, requests)
		return nil
	case refusal != nil:
		return refusal
	case l.hostKey != nil && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET):
		return keys.explain(h)
	default:
		return fmt.Errorf("%s: %w", h.address, err)
	}
}
