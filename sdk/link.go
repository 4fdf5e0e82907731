package sdk

import (
	"context"
	"errors"
	"sync"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

var errCallOver = errors.New("this call has ended, and the core takes no more requests for it")

// link multiplexes a call's requests over its stream.
type link struct {
	stream wire.Plugin_CallServer
	// gone is closed when no more answers can come.
	gone chan struct{}

	sending  sync.Mutex
	finished bool

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan *wire.Answer
}

func newLink(stream wire.Plugin_CallServer) *link {
	return &link{stream: stream, gone: make(chan struct{}), lastID: wire.ResumedOutcome, waiting: map[uint64]chan *wire.Answer{}}
}

// receive delivers answers until the stream ends, which gRPC sees to when
// the call's handler returns.
func (l *link) receive() {
	defer close(l.gone)
	for {
		message, err := l.stream.Recv()
		if err != nil {
			return
		}
		if answers, ok := l.take(message.GetAnswer().GetId()); ok {
			answers <- message.GetAnswer()
		}
	}
}

func (l *link) take(id uint64) (chan *wire.Answer, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	answers, ok := l.waiting[id]
	delete(l.waiting, id)
	return answers, ok
}

func (l *link) send(message *wire.PluginMessage) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	if l.finished {
		return errCallOver
	}
	l.finished = message.GetReply() != nil
	return l.stream.Send(message)
}

func (l *link) request(ctx context.Context, request *wire.Request) (*wire.Answer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	answers := make(chan *wire.Answer, 1)
	l.mu.Lock()
	l.lastID++
	request.Id = l.lastID
	l.waiting[request.Id] = answers
	l.mu.Unlock()
	defer l.take(request.Id)

	if err := l.send(&wire.PluginMessage{Message: &wire.PluginMessage_Request{Request: request}}); err != nil {
		return nil, err
	}
	select {
	case answer := <-answers:
		if answer.GetError() != "" {
			return nil, errors.New(answer.GetError())
		}
		return answer, nil
	case <-l.gone:
		return nil, errCallOver
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
