package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
)

// seat is the right to use one server. Calls take turns, so that a failure,
// and the restart after it, belong to one call.
type seat struct {
	// taken guards the rest.
	taken chan struct{}
	open  *connection
	idle  *time.Timer
}

func (s *seat) close() {
	if s.open != nil {
		s.open.link.Close()
		s.open = nil
	}
}

// sit waits for a server's seat. The context that it returns also ends with the client.
func (c *Client) sit(ctx context.Context, name string) (_ context.Context, _ *seat, leave func(), err error) {
	c.mu.Lock()
	s := c.seats[name]
	if s == nil {
		s = &seat{taken: make(chan struct{}, 1)}
		c.seats[name] = s
	}
	c.mu.Unlock()

	ctx, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(c.life, func() { cancel(context.Cause(c.life)) })
	release := func() {
		unlink()
		cancel(nil)
	}
	select {
	case s.taken <- struct{}{}:
		return ctx, s, func() { c.leave(s); release() }, nil
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-time.After(c.config.StartTimeout + c.config.CallTimeout):
		err = fmt.Errorf("the MCP server %s is busy with other calls; try again later", name)
	}
	release()
	return nil, nil, nil, err
}

func (c *Client) leave(s *seat) {
	defer func() { <-s.taken }()
	if s.idle != nil {
		s.idle.Stop()
	}
	if c.life.Err() != nil {
		s.close()
	}
	if s.open == nil {
		return
	}
	s.idle = time.AfterFunc(c.config.Idle, func() {
		select {
		case s.taken <- struct{}{}:
			s.close()
			<-s.taken
		default:
		}
	})
}

// Close stops every server. Calls under way fail.
func (c *Client) Close() {
	c.end(errors.New("Pipe is shutting down"))
	c.mu.Lock()
	seats := slices.Collect(maps.Values(c.seats))
	c.mu.Unlock()
	for _, s := range seats {
		s.taken <- struct{}{}
		c.leave(s)
	}
}

// list returns the server's tools, and leaves the seat with a working connection.
func (c *Client) list(ctx context.Context, seat *seat, s server, note func(string)) (toolSet, error) {
	filled, err := c.fill(s)
	if err != nil {
		seat.close()
		return nil, err
	}
	if seat.open != nil && seat.open.settings == filled.Hash() && seat.open.meter.cause() == nil {
		tools, err := seat.open.tools(ctx)
		if err == nil {
			return tools, nil
		}
		// Anything else may be a server that has exited or forgotten the session meanwhile.
		if ctx.Err() != nil || errors.Is(err, errSilent) {
			seat.close()
			return nil, err
		}
	}
	seat.close()
	if seat.open, err = c.connect(ctx, s.name, filled, note); err != nil {
		return nil, err
	}
	tools, err := seat.open.tools(ctx)
	if err != nil {
		seat.close()
	}
	return tools, err
}

// fill puts the secrets into a server's settings.
func (c *Client) fill(s server) (settings.Server, error) {
	values, err := c.config.Secrets.Values(s.Secrets()...)
	if err != nil {
		return settings.Server{}, err
	}
	if missing := slices.DeleteFunc(s.Secrets(), func(name string) bool { return values[name] != "" }); len(missing) > 0 {
		return settings.Server{}, fmt.Errorf("it needs %s. In a shell on the server run pipe mcp secret %s, and then send /mcp reload %s",
			strings.Join(missing, ", "), missing[0], s.name)
	}
	return s.Expand(func(name string) string { return values[name] }), nil
}
