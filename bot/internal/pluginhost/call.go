package pluginhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
	"github.com/pipe-chatops/pipe/security/policy"
)

// What one call may use. Past these, the plugin is taken to be out of control.
const (
	maxCallTime = 6 * time.Hour
	maxRequests = 50_000
	maxNotices  = 5_000
	// maxInFlight requests are served at once; further ones wait.
	maxInFlight = 16
)

// misconduct is a failure after which the process takes no more calls.
type misconduct string

func (m misconduct) Error() string { return string(m) }

// call is one stream to a plugin. The plugin's requests act through its
// session, and nothing else in the process can reach that session.
type call struct {
	host    *Host
	plugin  *plugin
	session action.Session
	stream  wire.Plugin_CallClient

	sending sync.Mutex
	serving sync.WaitGroup

	mu sync.Mutex
	// hang runs while the core owes the plugin nothing, that is while working is zero.
	hang     *time.Timer
	working  int
	spent    spending
	outcomes []keptOutcome
	pending  *action.Outcome
}

// invoke makes one call. The reply is nil only with an error.
func (h *Host) invoke(ctx context.Context, p *plugin, start *wire.Start, from action.Call) (*call, *wire.Reply, error) {
	c := &call{host: h, plugin: p, session: from.Session}
	p, err := h.refresh(ctx, p)
	if err != nil {
		return c, nil, err
	}
	c.plugin = p
	if !p.bundled {
		// Whatever comes back, even an error, is a stranger's text.
		defer from.Session.Taint()
	}
	process, err := h.acquire(ctx, p)
	if err != nil {
		return c, nil, err
	}
	c.prepare(start, from, process)
	reply, err := c.exchange(ctx, process, start)
	_, misbehaved := errors.AsType[misconduct](err)
	h.release(process, !misbehaved)
	if misbehaved {
		h.config.Log.Warn("a plugin call failed", "plugin", p.name, "call", start.GetName(), "error", err)
		err = fmt.Errorf("the %s plugin %w; the next call starts it afresh", p.name, err)
	}
	return c, reply, err
}

func (c *call) prepare(start *wire.Start, from action.Call, process *process) {
	config, actor := c.host.config, from.Session.Actor()
	_, offset := time.Now().In(config.Location).Zone()
	start.Zone, start.ZoneOffsetSeconds = config.Location.String(), int32(offset)
	start.Args, start.Text = from.Args, action.Clip(from.Text, maxText)
	start.Settings, start.StateDir = c.plugin.settings.encode(), process.dirs.stateAsSeen
	start.Caller = &wire.Caller{
		Name: action.Clip(actor.Name, maxTitle), Admin: actor.IsAdmin(), Background: actor.Origin == policy.Background,
		Observe: config.Observe, Dir: action.Clip(from.Session.Dir(), maxDetail),
	}
	if from.Resume != nil {
		outcome, _ := json.Marshal(from.Resume.Outcome) // It has been stored as JSON.
		start.Resume = &wire.Resume{State: from.Resume.State, Outcome: outcome}
		c.keep(wire.ResumedOutcome, from.Resume.Outcome)
	}
}

// exchange runs the stream to its end. No request outlives it.
func (c *call) exchange(caller context.Context, process *process, start *wire.Start) (*wire.Reply, error) {
	ctx, cancel := context.WithCancelCause(caller)
	patience := c.plugin.settings.hangTimeout
	c.hang = time.AfterFunc(patience, func() { cancel(misconduct(fmt.Sprintf("did not answer within %s", patience))) })
	defer c.hang.Stop()
	defer c.serving.Wait()
	defer cancel(nil)

	var reply *wire.Reply
	var err error
	if c.stream, err = process.client.Call(ctx); err == nil {
		// If sending fails, receiving says why.
		c.send(&wire.CoreMessage{Message: &wire.CoreMessage_Start{Start: start}})
		reply, err = c.receive(ctx)
	}
	_, explained := errors.AsType[misconduct](err)
	switch {
	case err == nil || explained:
		return reply, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case status.Code(err) == codes.ResourceExhausted:
		return nil, misconduct(fmt.Sprintf("sent a message of over %d MiB", wire.MaxPluginMessage>>20))
	default:
		return nil, misconduct(c.host.config.Redact(process.explain()))
	}
}

func (c *call) receive(ctx context.Context) (*wire.Reply, error) {
	slots := make(chan struct{}, maxInFlight)
	began := time.Now()
	for requests, notices := 0, 0; ; {
		message, err := c.stream.Recv()
		if err != nil {
			return nil, err
		}
		if reply := message.GetReply(); reply != nil {
			return reply, nil
		}
		request := message.GetRequest()
		if request == nil {
			if notices++; notices > maxNotices {
				return nil, misconduct("flooded Pipe with messages")
			}
			c.notice(message)
			continue
		}
		if requests++; requests > maxRequests {
			return nil, misconduct("flooded Pipe with requests")
		}
		if time.Since(began) > maxCallTime {
			return nil, misconduct(fmt.Sprintf("was still at work after %s", maxCallTime))
		}
		select {
		case slots <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		c.owe(1)
		c.serving.Go(func() {
			answer := c.answer(ctx, request)
			// A plugin that does not read its answers is hanging too.
			c.owe(-1)
			c.send(&wire.CoreMessage{Message: &wire.CoreMessage_Answer{Answer: answer}})
			<-slots
		})
	}
}

func (c *call) notice(message *wire.PluginMessage) {
	if message.GetTaint() {
		c.session.Taint()
	}
	if text := message.GetProgress(); text != "" {
		c.session.Progress(c.line(text, maxTitle))
	}
}

// owe counts the requests being served. The time they take is not the plugin's.
func (c *call) owe(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.working += change; c.working == 0 {
		c.hang.Reset(c.plugin.settings.hangTimeout)
	} else {
		c.hang.Stop()
	}
}

func (c *call) send(message *wire.CoreMessage) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.stream.Send(message) // A broken stream fails Recv too, with the real cause.
}
