package terminal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/socket"
)

const socketName = "pipe.sock"

// Server is the chat.Adapter for terminals. Each terminal that a user has
// open at one time is a conversation of its own, so that a script neither
// reads another's answers nor cancels its card; the first is always the same one.
type Server struct {
	// SignInLink may be set before Run. It returns a link to the web page for the person.
	SignInLink func(who string) (string, error)

	dataDir  string
	listener *net.UnixListener
	closing  sync.Once

	mu     sync.Mutex
	seats  map[chat.Address]*seat
	states map[chat.Address]chat.State
	held   heldPosts
	health error
}

// Listen opens the socket in the data directory. Terminals may dial at once,
// and are answered when Run starts.
func Listen(dataDir string) (*Server, error) {
	listener, err := socket.Listen(dataDir, socketName)
	if err != nil {
		return nil, fmt.Errorf("open the terminal socket in %s: %w", dataDir, err)
	}
	return &Server{
		dataDir: dataDir, listener: listener, held: heldPosts{filepath.Join(dataDir, heldName)},
		seats: map[chat.Address]*seat{}, states: map[chat.Address]chat.State{},
	}, nil
}

// Close removes the socket. Run does so itself when it ends.
func (s *Server) Close() {
	s.closing.Do(func() {
		_ = os.Remove(filepath.Join(s.dataDir, socketName)) // The next Listen copes with a leftover.
		s.listener.Close()
	})
}

func (s *Server) Platform() string { return Platform }

func (s *Server) Health() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.health
}

func (s *Server) Run(ctx context.Context, handler chat.Handler) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, s.Close)
	defer s.Close()
	for {
		conn, err := s.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		s.mu.Lock()
		s.health = err
		s.mu.Unlock()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Out of descriptors, which may pass.
			continue
		}
		connections.Go(func() { s.serve(ctx, conn, handler) })
	}
}

// Parts never cuts: a terminal scrolls.
func (s *Server) Parts(message chat.Message) []chat.Message { return []chat.Message{message} }

func (s *Server) Send(ctx context.Context, to chat.Address, part chat.Message) (string, error) {
	id := rand.Text()
	return id, s.Edit(ctx, to, id, part)
}

func (s *Server) Edit(_ context.Context, to chat.Address, id string, part chat.Message) error {
	p := post{ID: id, To: to, Message: part}
	for {
		seat, err := s.seatOrHold(p)
		if seat == nil {
			return err
		}
		<-seat.caughtUp
		if seat.wire.write(event{Post: &p}) == nil {
			return nil
		}
		s.leave(seat)
	}
}

// seatOrHold picks the terminal that the post is for, or else another that the
// same person is watching. With neither, it holds the post.
func (s *Server) seatOrHold(p post) (*seat, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.closesCard() {
		s.states[p.To] = chat.State{Yolo: s.states[p.To].Yolo}
	}
	if seat := s.seats[p.To]; seat != nil || p.Message.Purpose == chat.Progress {
		return seat, nil
	}
	var other *seat
	for at, seat := range s.seats {
		if at.Chat == p.To.Chat && seat.interactive && (other == nil || at.Thread < other.at.Thread) {
			other = seat
		}
	}
	if other != nil {
		return other, nil
	}
	if err := s.held.add(p); err != nil {
		return nil, &chat.RetryError{Err: err}
	}
	return nil, nil
}
