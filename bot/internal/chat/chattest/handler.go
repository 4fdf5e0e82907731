package chattest

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// Handler stands in for the router in an adapter's tests.
type Handler struct {
	// Stranger is the one id that it does not know.
	Stranger string
	// OnMessage, if set, runs before Message returns.
	OnMessage func()

	t        testing.TB
	messages chan chat.Incoming
	presses  chan chat.Press
}

// NewHandler returns a handler whose menu holds status and run.
func NewHandler(t testing.TB, stranger string) *Handler {
	return &Handler{Stranger: stranger, t: t, messages: make(chan chat.Incoming, 100), presses: make(chan chat.Press, 100)}
}

// Run runs the adapter until the test ends.
func (h *Handler) Run(adapter chat.Adapter) {
	done := make(chan error)
	go func() { done <- adapter.Run(h.t.Context(), h) }()
	h.t.Cleanup(func() {
		if err := <-done; err != nil {
			h.t.Error(err)
		}
	})
}

func (h *Handler) Message(_ context.Context, in chat.Incoming) {
	if h.OnMessage != nil {
		h.OnMessage()
	}
	h.messages <- in
}

func (h *Handler) Press(_ context.Context, press chat.Press) string {
	h.presses <- press
	return "pressed " + press.Data
}

func (h *Handler) Knows(from chat.Person) bool { return from.ID != h.Stranger }

func (h *Handler) Menu(from chat.Person) []chat.MenuItem {
	if !h.Knows(from) {
		return nil
	}
	return []chat.MenuItem{{Name: "status", Help: "Show the server's state"}, {Name: "run"}, {Name: "nginx-vhost"}}
}

// Next waits for the next message.
func (h *Handler) Next() chat.Incoming { h.t.Helper(); return receive(h.t, h.messages) }

// NextPress waits for the next press.
func (h *Handler) NextPress() chat.Press { h.t.Helper(); return receive(h.t, h.presses) }

func receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatal("the adapter handed nothing over")
	}
	return value
}

// Log returns a logger that writes to the test's output.
func Log(t testing.TB) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// Deliver sends every part of a message and returns the last one's id.
func Deliver(t testing.TB, adapter chat.Adapter, to chat.Address, message chat.Message) (id string) {
	t.Helper()
	for _, part := range adapter.Parts(message) {
		var err error
		if id, err = adapter.Send(t.Context(), to, part); err != nil {
			t.Fatal(err)
		}
	}
	return id
}
