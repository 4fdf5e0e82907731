// Package terminal is the chat that the pipe command opens. Server is the
// adapter inside the daemon, and Client joins it over a unix socket.
package terminal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"net"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// Platform is the terminal's name in addresses. A person's id, and the id of
// the chat with them, is their user name.
const Platform = "terminal"

const (
	maxFrame = 64 << 20
	// writeLimit is how long the other end may refuse to read before it counts as gone.
	writeLimit = 30 * time.Second
)

// request is a message or a press, or, as a client's first frame, its hello.
// Each is answered by one event with Ready.
type request struct {
	Text        string            `json:"text,omitempty"`
	Attachments []chat.Attachment `json:"attachments,omitempty"`
	Press       string            `json:"press,omitempty"`
	// Interactive, in a hello, says that a person is watching.
	Interactive bool `json:"interactive,omitempty"`
	// SignIn, in a hello, asks only for a link to the web page.
	SignIn bool `json:"sign_in,omitempty"`
}

// event is a frame from the server.
type event struct {
	Post   *post   `json:"post,omitempty"`
	Ready  *ready  `json:"ready,omitempty"`
	SignIn *signIn `json:"sign_in,omitempty"`
}

// post is a message, which replaces any earlier one with the same id.
type post struct {
	ID      string       `json:"id"`
	To      chat.Address `json:"to"`
	Message chat.Message `json:"message"`
	// Held is when the message was sent, if no terminal was there for it.
	Held time.Time `json:"held,omitzero"`
}

// closesCard reports that a card can no longer be answered.
func (p post) closesCard() bool { return p.Message.Purpose == chat.Card && len(p.Message.Buttons) == 0 }

// ready says that a request has been dealt with.
type ready struct {
	State chat.State      `json:"state"`
	Menu  []chat.MenuItem `json:"menu"`
}

// wire carries one JSON frame a line.
type wire[In, Out any] struct {
	conn    *net.UnixConn
	lines   *bufio.Scanner
	writing sync.Mutex
}

func newWire[In, Out any](conn *net.UnixConn) *wire[In, Out] {
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, maxFrame)
	return &wire[In, Out]{conn: conn, lines: lines}
}

func (w *wire[In, Out]) read() (frame In, err error) {
	if !w.lines.Scan() {
		return frame, cmp.Or(w.lines.Err(), io.EOF)
	}
	err = json.Unmarshal(w.lines.Bytes(), &frame)
	return frame, err
}

// write closes the connection if it fails, since half a frame may have gone out.
func (w *wire[In, Out]) write(frame Out) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	err := w.conn.SetWriteDeadline(time.Now().Add(writeLimit))
	if err == nil {
		err = json.NewEncoder(w.conn).Encode(frame)
	}
	if err != nil {
		w.conn.Close()
	}
	return err
}
