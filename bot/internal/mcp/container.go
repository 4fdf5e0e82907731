package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
	"github.com/pipe-chatops/pipe/bot/internal/runner/docker"
)

func serviceName(server string) string { return "mcp-" + server }

// container is a server's stdio.
type container struct {
	*docker.Process
	meter  *meter
	next   func() (string, error)
	unread strings.Reader
	log    *tail
	redact func(text string) string
	closed atomic.Bool
}

func (c *Client) startContainer(ctx context.Context, name string, filled settings.Server, meter *meter, note func(string)) (*container, error) {
	log := &tail{meter: meter}
	service := docker.Service{
		Name: serviceName(name), Image: filled.Image, Args: filled.Args, State: filled.State,
		Limits: docker.Limits{MemoryMB: c.config.MemoryMB}, Stderr: log, Note: note,
	}
	switch filled.Command {
	case "npx":
		service.Image, service.Args = c.config.NpxImage, append([]string{"npx", "--yes"}, filled.Args...)
	case "uvx":
		service.Image, service.Args = c.config.UvxImage, append([]string{"uvx"}, filled.Args...)
	}
	for name, value := range filled.Env {
		service.Env = append(service.Env, name+"="+value)
	}
	note("Starting the MCP server " + name)
	process, err := c.config.Launcher.Attach(ctx, service)
	if err != nil {
		return nil, err
	}
	return &container{Process: process, meter: meter, next: meter.lines(process), log: log, redact: c.config.Redactor.Text}, nil
}

// Read passes on messages only. Many servers also print a banner there.
func (c *container) Read(data []byte) (int, error) {
	for c.unread.Len() == 0 {
		line, err := c.next()
		if strings.HasPrefix(line, "{") && err == nil {
			c.unread.Reset(line)
			continue
		}
		if c.log.add([]byte(line)); err != nil {
			c.ended(err)
			return 0, err
		}
	}
	return c.unread.Read(data)
}

func (c *container) ended(err error) {
	if c.closed.Load() {
		return
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("it exited")
	}
	// Redacted before it is cut, since half a secret may not look like one.
	if words := strings.TrimSpace(c.redact(c.log.String())); words != "" {
		err = fmt.Errorf("%w; its last words were %q", err, action.Clip(words, 800))
	}
	c.meter.fail(err)
}

func (c *container) Close() error {
	c.closed.Store(true)
	return c.Process.Close()
}

// tail keeps the last lines of a server's log.
type tail struct {
	meter *meter

	mu   sync.Mutex
	text []byte
	cut  bool
}

// Write takes standard error, whose flood would cost the daemon as much as any other.
func (t *tail) Write(data []byte) (int, error) {
	t.add(data)
	return len(data), t.meter.spend(len(data))
}

func (t *tail) add(data []byte) {
	const keep = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data[max(0, len(data)-keep-1):]...)
	if excess := len(t.text) - keep; excess > 0 {
		t.text, t.cut = t.text[excess:], true
	}
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}
