package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	// ackDeadline leaves a margin to Slack's three seconds.
	ackDeadline = 2 * time.Second
	// recountAfter is when to reconnect to see whether a second connection is
	// still there; Slack says so only in its greeting.
	recountAfter = 5 * time.Minute
	maxBackoff   = time.Minute
	maxWaiting   = 256
)

// envelope is a request that waits for the receiver.
type envelope struct {
	socketmode.Request
	// acknowledge acts once. It is called when the request has been handed
	// over, so that Slack repeats one that a crash cut off; see also acknowledgedEarly.
	acknowledge func()
}

// Run listens until ctx ends.
func (a *Adapter) Run(ctx context.Context, handler chat.Handler) error {
	defer a.client.CloseIdleConnections()
	r := &receiver{Adapter: a, handler: handler, names: map[string]string{}}
	for backoff := 250 * time.Millisecond; !r.identify(ctx); backoff = min(2*backoff, maxBackoff) {
		if !chat.Sleep(ctx, backoff) {
			return nil
		}
	}
	waiting := make(chan envelope, maxWaiting)
	var worker sync.WaitGroup
	worker.Go(func() {
		for e := range waiting {
			if ctx.Err() == nil {
				r.receive(ctx, e)
			}
			e.acknowledge()
		}
	})
	defer worker.Wait()
	defer close(waiting)
	for pause := time.Duration(0); chat.Sleep(ctx, pause); {
		if err := r.listen(ctx, waiting); errors.Is(err, context.Canceled) {
			pause = time.Second // so that Slack does not count the connection just closed
		} else {
			a.socket.Set(socketProblem(err), 0)
			pause = min(2*pause+time.Second, maxBackoff)
		}
	}
	return nil
}

func (r *receiver) identify(ctx context.Context) bool {
	call, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	me, err := r.api.AuthTestContext(call)
	if r.explain(err) == nil {
		r.me = me.UserID
		r.log.Info("connected", "workspace", me.Team, "bot", me.User)
	} else if !badToken(err) && ctx.Err() == nil {
		r.web.Set(unreachable(err), 0)
	}
	return err == nil
}

// listen keeps a connection open until Slack refuses one for good, or until
// ctx ends or a recount is due, which both give context.Canceled.
func (r *receiver) listen(ctx context.Context, waiting chan<- envelope) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	recount := time.AfterFunc(recountAfter, cancel)
	recount.Stop()
	defer recount.Stop()
	client := socketmode.New(r.api)
	ended := make(chan error, 1)
	go func() { ended <- client.RunContext(ctx) }()
	for {
		select {
		case err := <-ended:
			return err
		case event := <-client.Events:
			switch data := event.Data.(type) {
			case *slack.ConnectionErrorEvent:
				if ctx.Err() == nil {
					r.socket.Set(socketProblem(data.ErrorObj), 0)
				}
			case *socketmode.ErrorBadMessage:
				// The library is stricter about events than the receiver.
				event.Request = new(socketmode.Request)
				if json.Unmarshal(data.Message, event.Request) != nil {
					r.log.Warn("skipped a request that could not be decoded")
				}
			}
			switch request := event.Request; {
			case request == nil:
			case request.Type == socketmode.RequestTypeHello && request.NumConnections > 1:
				r.socket.Set(fmt.Errorf("Slack counts %d connections for this app, and each takes some of the messages; stop the second instance, or revoke the app token", request.NumConnections), 0)
				recount.Reset(recountAfter)
			case request.Type == socketmode.RequestTypeHello:
				recount.Stop()
				r.socket.Clear()
			case request.EnvelopeID != "":
				select {
				case waiting <- r.seal(ctx, client, *request):
				case <-ctx.Done():
				}
			}
		}
	}
}

// seal starts the clock on a request's acknowledgement.
func (r *receiver) seal(ctx context.Context, client *socketmode.Client, request socketmode.Request) envelope {
	response := socketmode.Response{EnvelopeID: request.EnvelopeID}
	if answer := r.firstAnswer(request); answer != nil {
		response.Payload = answer
	}
	send := sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if ctx.Err() == nil { // what a shutdown cut off must come again
			_ = client.SendCtx(ctx, response) // Slack repeats the request, and that is recognised
		}
	})
	if !acknowledgedEarly(request) {
		return envelope{request, send}
	}
	deadline := time.AfterFunc(ackDeadline, send)
	return envelope{request, func() {
		deadline.Stop()
		send()
	}}
}

// acknowledgedEarly reports whether a request is acknowledged at the deadline
// even if it has not been stored yet. Slack never repeats a command or a press,
// and repeating an upload would only fetch it again. Any other message waits:
// Slack sends it once more, whereas an acknowledged one would die with Pipe.
func acknowledgedEarly(request socketmode.Request) bool {
	var callback struct{ Event event }
	return request.Type != socketmode.RequestTypeEventsAPI || json.Unmarshal(request.Payload, &callback) != nil || len(callback.Event.Files) > 0
}

func socketProblem(err error) error {
	if badToken(err) || refusedWith(err, "missing_scope") {
		return fmt.Errorf("Slack refuses the app token (%w); make one with the scope connections:write, set slack.app_token and restart Pipe", err)
	}
	return unreachable(err)
}

func unreachable(err error) error {
	return fmt.Errorf("Slack cannot be reached and Pipe keeps trying; check the network, slack.api_url and that Socket Mode is on (%w)", err)
}
