package terminal

import (
	"context"
	"crypto/rand"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/socket"
)

// seat is one terminal that has joined.
type seat struct {
	wire        *wire[request, event]
	at          chat.Address
	person      chat.Person
	interactive bool
	// caughtUp is closed once the held messages have gone out, which keeps the order.
	caughtUp chan struct{}
}

func (s *Server) serve(ctx context.Context, conn *net.UnixConn, handler chat.Handler) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	name, err := socket.PeerUser(conn)
	if err != nil {
		return
	}
	w := newWire[request, event](conn)
	hello, err := w.read()
	if err != nil {
		return
	}
	seat := &seat{wire: w, person: chat.Person{Platform: Platform, ID: name, Name: name}, interactive: hello.Interactive, caughtUp: make(chan struct{})}
	if !handler.Knows(seat.person) {
		seat.notify("Pipe does not admit the user " + name + ".")
		return
	}
	if hello.SignIn {
		_ = w.write(event{SignIn: s.signIn(seat.person)}) // It may have left.
		return
	}
	done := func(state chat.State) {
		s.mu.Lock()
		s.states[seat.at] = state
		s.mu.Unlock()
		_ = w.write(event{Ready: &ready{State: state, Menu: handler.Menu(seat.person)}}) // It may have left.
	}
	state := s.join(seat)
	defer s.leave(seat)
	_ = w.write(event{Ready: &ready{State: state, Menu: handler.Menu(seat.person)}}) // The next read fails too.
	for {
		r, err := w.read()
		switch {
		case err != nil:
			return
		case r.Press != "":
			seat.press(ctx, handler, r.Press, done)
		default:
			handler.Message(ctx, chat.Incoming{At: seat.at, From: seat.person, SentAt: time.Now(), Text: r.Text, Attachments: r.Attachments, Done: done})
		}
	}
}

// join gives the seat its user's first free conversation and their held messages.
func (s *Server) join(seat *seat) chat.State {
	defer close(seat.caughtUp)
	s.mu.Lock()
	seat.at = chat.Address{Platform: Platform, Chat: seat.person.ID}
	for n := 2; s.seats[seat.at] != nil; n++ {
		seat.at.Thread = strconv.Itoa(n)
	}
	s.seats[seat.at] = seat
	state, posts := s.states[seat.at], s.held.take(seat.person.ID)
	s.mu.Unlock()
	for _, p := range posts {
		if seat.wire.write(event{Post: &p}) != nil {
			s.mu.Lock()
			_ = s.held.add(p) // There is nobody left to tell.
			s.mu.Unlock()
		}
	}
	return state
}

func (s *Server) leave(seat *seat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seats[seat.at] == seat {
		delete(s.seats, seat.at)
	}
}

// press calls done only after the notice is out, whichever the handler gives first.
func (seat *seat) press(ctx context.Context, handler chat.Handler, data string, done func(chat.State)) {
	var (
		state  chat.State
		halves atomic.Int32
	)
	arrive := func() {
		if halves.Add(1) == 2 {
			done(state)
		}
	}
	notice := handler.Press(ctx, chat.Press{At: seat.at, From: seat.person, Data: data, Done: func(final chat.State) {
		state = final
		arrive()
	}})
	if notice != "" {
		seat.notify(notice)
	}
	arrive()
}

func (seat *seat) notify(text string) {
	_ = seat.wire.write(event{Post: &post{ID: rand.Text(), Message: chat.Say(text)}}) // A notice means nothing later.
}
