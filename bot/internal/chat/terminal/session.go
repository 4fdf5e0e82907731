package terminal

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const maxLine = 1 << 20

// errExit ends a chat at the person's wish.
var errExit = errors.New("exit")

// session is the client's side of a conversation, whatever the input is.
// One goroutine uses it.
type session struct {
	wire   *wire[event, request]
	events <-chan event
	view   *view

	// pending counts the requests that the server has yet to finish.
	pending int
	state   chat.State
	menu    []chat.MenuItem
}

func (s *session) send(r request) error {
	if s.wire.write(r) != nil {
		return errHungUp
	}
	s.pending++
	return nil
}

func (s *session) receive(e event) {
	if e.Post != nil {
		if e.Post.closesCard() {
			s.state.Waiting = false
		}
		s.view.show(*e.Post)
	}
	if e.Ready != nil {
		s.pending = max(s.pending-1, 0)
		s.state, s.menu = e.Ready.State, e.Ready.Menu
		if s.pending == 0 && s.state.Waiting {
			s.view.note("Type yes to approve or no to deny.")
		}
	}
}

// submit acts on a line. A mistake in it is shown; an error ends the chat.
func (s *session) submit(line string) error {
	line = strings.TrimSpace(strings.ToValidUTF8(line, "\uFFFD"))
	if line == "" {
		return nil
	}
	r, err := s.interpret(line)
	if errors.Is(err, errExit) {
		return err
	} else if err != nil {
		s.view.note(err.Error())
		return nil
	}
	if r.Press == "" {
		s.view.buttons.age()
	}
	return s.send(r)
}

func (s *session) interpret(line string) (request, error) {
	word, rest, _ := strings.Cut(line, " ")
	switch strings.ToLower(word) {
	case "/exit", "/quit":
		return request{}, errExit
	case "/file":
		return attach(rest)
	}
	digits, slashed := strings.CutPrefix(line, "/")
	if number, err := strconv.ParseUint(digits, 10, 31); err == nil {
		data, recent := s.view.buttons.find(int(number))
		switch {
		case data != "" && (slashed || recent):
			return request{Press: data}, nil
		case data != "":
			s.view.note("Sent as a message. /" + digits + " presses the earlier button.")
		case slashed:
			return request{}, errors.New("There is no button " + digits + " now.")
		}
	}
	return request{Text: line}, nil
}

// leave waits until the server has freed the conversation, so that the next
// terminal gets the same one, and shows what was already on its way.
func (s *session) leave() {
	if errors.Join(s.wire.conn.CloseWrite(), s.wire.conn.SetReadDeadline(time.Now().Add(leaveLimit))) != nil {
		s.wire.conn.Close()
	}
	for e := range s.events {
		if e.Post != nil {
			s.view.show(*e.Post)
		}
	}
}
