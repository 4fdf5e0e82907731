package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/pipe-chatops/pipe/security/sandbox/internal/wire"
)

const (
	maxReport = 4 << 20
	// reportWait matters only if pipe-sandbox is still running when asked.
	reportWait = 30 * time.Second
)

// channel carries a request to pipe-sandbox and its report back. It is a socket
// because, unlike a pipe or a file, no other process can reopen one through /proc.
type channel struct {
	// theirs becomes descriptor 3 of pipe-sandbox.
	theirs *os.File
	ours   net.Conn
	done   chan struct{}
	report wire.Report
	err    error
}

func openChannel(request wire.Request) (*channel, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("make a socket for %s: %w", ProgramName, err)
	}
	c := &channel{theirs: os.NewFile(uintptr(pair[1]), "sandbox"), done: make(chan struct{})}
	ours := os.NewFile(uintptr(pair[0]), "daemon")
	defer ours.Close()
	if c.ours, err = net.FileConn(ours); err != nil {
		c.theirs.Close()
		return nil, fmt.Errorf("make a socket for %s: %w", ProgramName, err)
	}
	request.Version = wire.Version
	go func() {
		defer close(c.done)
		if c.err = json.NewEncoder(c.ours).Encode(request); c.err == nil {
			c.err = json.NewDecoder(io.LimitReader(c.ours, maxReport)).Decode(&c.report)
		}
	}()
	return c, nil
}

// finish waits for the report.
func (c *channel) finish() (wire.Report, error) {
	c.theirs.Close()
	_ = c.ours.SetDeadline(time.Now().Add(reportWait)) // fails only once closed
	<-c.done
	return c.report, c.err
}

// close hangs up, which ends a script that is still running.
func (c *channel) close() {
	c.theirs.Close()
	c.ours.Close()
	<-c.done
}
