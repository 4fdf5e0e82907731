package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// maxAnswer bounds all that a server sends for one request, and until the next.
const maxAnswer = 8 << 20

var errSilent = errors.New("it did not answer")

// meter watches what one server sends on its way to the plugin.
type meter struct {
	// withhold keeps a server that echoes a secret from handing it to the plugin.
	withhold func(text string) string

	mu    sync.Mutex
	spent int
	fault error
	abort context.CancelCauseFunc
}

// begin starts the account of a request, whose context ends with a flood or the timeout.
func (m *meter) begin(ctx context.Context, timeout time.Duration) (_ context.Context, end func()) {
	ctx, abort := context.WithCancelCause(ctx)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w within %s", errSilent, timeout))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spent, m.fault, m.abort = 0, nil, abort
	return ctx, func() { cancel(); abort(nil) }
}

// fail remembers why a request may fail. The first cause is the real one.
func (m *meter) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fault == nil {
		m.fault = err
	}
}

func (m *meter) cause() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.fault
}

func (m *meter) spend(bytes int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spent += bytes; m.spent <= maxAnswer {
		return nil
	}
	m.fault = fmt.Errorf("it sent over %d MiB and was cut off", maxAnswer>>20)
	m.abort(m.fault)
	return m.fault
}

// lines returns a function that reads the next line, with secrets withheld.
// Both transports frame their messages by lines.
func (m *meter) lines(from io.Reader) func() (string, error) {
	reader := bufio.NewReader(metered{from, m})
	return func() (string, error) {
		line, err := reader.ReadString('\n')
		return m.withhold(line), err
	}
}

type metered struct {
	from  io.Reader
	meter *meter
}

func (m metered) Read(data []byte) (int, error) {
	n, err := m.from.Read(data)
	if flood := m.meter.spend(n); flood != nil {
		return 0, flood
	}
	return n, err
}
