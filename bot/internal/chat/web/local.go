package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/pipe-chatops/pipe/bot/internal/chat/web/publish"
	"github.com/pipe-chatops/pipe/bot/internal/httpd"
)

// usualAddress stays the same from run to run if it can, for the sake of bookmarks and SSH tunnels.
const usualAddress = "127.0.0.1:7400"

// localDoor is the page on this machine. Either web.listen opens it, or the first `pipe web`.
type localDoor struct {
	mu      sync.Mutex
	ctx     context.Context
	address *net.TCPAddr
	// stop is set while `pipe web` has it open.
	stop func()
}

func (d *localDoor) allow(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ctx = ctx
}

// close leaves a door open that the config asks for.
func (d *localDoor) close() (closed bool) {
	d.mu.Lock()
	stop := d.stop
	if stop != nil {
		d.address, d.stop = nil, nil
	}
	d.mu.Unlock()
	if stop != nil {
		stop()
	}
	return stop != nil
}

// LocalHandler serves the page on this machine.
func (s *Site) LocalHandler() http.Handler { return s.handler(publish.Door{Client: publish.Peer}) }

// ServedAt says that the caller serves LocalHandler at the address.
func (s *Site) ServedAt(address net.Addr) {
	s.local.mu.Lock()
	defer s.local.mu.Unlock()
	s.local.address, _ = address.(*net.TCPAddr)
}

func (s *Site) localURL() string {
	s.local.mu.Lock()
	defer s.local.mu.Unlock()
	switch address := s.local.address; {
	case address == nil:
		return ""
	case address.IP.IsLoopback():
		return "http://" + address.String()
	default:
		return fmt.Sprintf("http://127.0.0.1:%d", address.Port)
	}
}

// SignInLink opens the local door if need be, and returns a link that lets one
// browser in as the owner. The secret is in the fragment, which reaches no log.
func (s *Site) SignInLink(owner string) (string, error) {
	if err := s.openLocal(); err != nil {
		return "", err
	}
	s.record(owner, "sign-in link", "issued")
	return s.localURL() + "/#key=" + s.pairing.Invite(owner), nil
}

func (s *Site) openLocal() error {
	d := &s.local
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx == nil {
		return publish.ErrNoDaemon
	}
	if d.address != nil {
		return nil
	}
	listener, err := net.Listen("tcp", usualAddress)
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return fmt.Errorf("Pipe cannot listen for the page: %w", err)
		}
	}
	var worker sync.WaitGroup
	ctx, cancel := context.WithCancel(d.ctx)
	d.address, d.stop = listener.Addr().(*net.TCPAddr), func() { cancel(); worker.Wait() }
	worker.Go(func() {
		server := httpd.Server{Handler: s.LocalHandler(), MaxConnections: publish.MaxConnections, Log: s.config.Log}
		if err := server.Serve(ctx, listener); err != nil {
			s.config.Log.Error("the local web page has stopped", "error", err)
		}
	})
	return nil
}
