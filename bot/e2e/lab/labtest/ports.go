package labtest

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"sync"

	"github.com/pipe-chatops/pipe/bot/e2e/harness"
)

const (
	sharedDir = "/mnt/lab"
	relayUnit = "systemd-run --quiet --socket-property=ListenStream=%s /lib/systemd/systemd-socket-proxyd %s"
)

// Expose makes a fake that listens on the test's loopback interface answer at
// the same URL on the server.
func (s *Server) Expose(fakeURL string) {
	s.t.Helper()
	fake, err := url.Parse(fakeURL)
	harness.Must(s.t, err)
	if !net.ParseIP(fake.Hostname()).IsLoopback() {
		s.t.Fatalf("%s is not one of the test's own listeners", fakeURL)
	}
	name := "out-" + fake.Port()
	listener, err := net.Listen("unix", filepath.Join(s.shared, name))
	harness.Must(s.t, err)
	s.relay(listener, "tcp", fake.Host)
	s.Run(fmt.Sprintf(relayUnit, fake.Host, sharedDir+"/"+name))
}

// Forward returns a host and port at which the test reaches a port on the
// server's loopback interface. Call it once for each port.
func (s *Server) Forward(port int) string {
	s.t.Helper()
	name := fmt.Sprint("in-", port)
	s.Run(fmt.Sprintf(relayUnit, sharedDir+"/"+name, fmt.Sprint("127.0.0.1:", port)))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(s.t, err)
	s.relay(listener, "unix", filepath.Join(s.shared, name))
	return listener.Addr().String()
}

// relay joins each connection to a new one to the address, until the test ends.
func (s *Server) relay(listener net.Listener, network, address string) {
	var group sync.WaitGroup
	ended := make(chan struct{})
	group.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			group.Go(func() {
				defer near.Close()
				far, err := net.Dial(network, address)
				if err != nil {
					return
				}
				defer far.Close()
				closed := make(chan struct{}, 2)
				for _, pair := range [][2]net.Conn{{near, far}, {far, near}} {
					group.Go(func() {
						_, _ = io.Copy(pair[0], pair[1])
						closed <- struct{}{}
					})
				}
				select {
				case <-closed:
				case <-ended:
				}
			})
		}
	})
	s.t.Cleanup(func() {
		_ = listener.Close()
		close(ended)
		group.Wait()
	})
}
