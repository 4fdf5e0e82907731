package mcp

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/mcp/settings"
	"github.com/pipe-chatops/pipe/bot/internal/pluginhost"
	"github.com/pipe-chatops/pipe/sdk/wire"
)

// connection is a server that the plugin has greeted.
type connection struct {
	// settings is the hash of its settings with the secrets filled in.
	settings string
	link     *pluginhost.Link
	meter    *meter
	timeout  time.Duration
}

func (c *Client) connect(ctx context.Context, name string, filled settings.Server, note func(string)) (*connection, error) {
	open := &connection{settings: filled.Hash(), meter: &meter{withhold: c.config.Redactor.Known}, timeout: c.config.CallTimeout}
	overHTTP, timeout := filled.URL != "", c.config.StartTimeout
	if overHTTP {
		timeout = min(timeout, time.Minute) // There is nothing to download.
	}
	ctx, end := open.meter.begin(ctx, timeout)
	defer end()
	var peer io.ReadWriteCloser
	var err error
	if overHTTP {
		peer, err = newRelay(filled, open.meter)
	} else {
		peer, err = c.startContainer(ctx, name, filled, open.meter, note)
	}
	if err == nil {
		open.link, err = c.config.Plugins().Link(ctx, peer, overHTTP)
	}
	if err != nil {
		return nil, open.explain(ctx, err)
	}
	return open, nil
}

func (c *connection) tools(ctx context.Context) (toolSet, error) {
	ctx, end := c.meter.begin(ctx, c.timeout)
	defer end()
	listed, err := c.link.Tools(ctx)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return newToolSet(listed)
}

func (c *connection) call(ctx context.Context, tool string, args []byte) (*wire.RemoteResult, error) {
	ctx, end := c.meter.begin(ctx, c.timeout)
	defer end()
	result, err := c.link.Call(ctx, tool, args)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return result, nil
}

// explain prefers what the core has seen to what the plugin made of it.
func (c *connection) explain(ctx context.Context, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		// The plugin shares the deadline, and may have met it a moment earlier.
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if cause := c.meter.cause(); cause != nil {
		return cause
	}
	return err
}
