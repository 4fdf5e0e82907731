package slacktest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

// Envelope is a request over the socket. It is sent again on each new
// connection until the bot acknowledges it.
type Envelope struct {
	ID             string          `json:"envelope_id"`
	Type           string          `json:"type"`
	Payload        json.RawMessage `json:"payload"`
	AcceptsPayload bool            `json:"accepts_response_payload"`
}

type control struct {
	Type        string `json:"type"`
	Reason      string `json:"reason,omitempty"`
	Connections int    `json:"num_connections,omitempty"`
}

type connection struct {
	*websocket.Conn
	sent    map[string]bool
	refresh bool
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(r *http.Request) bool { return r.Header.Get("Origin") == "https://api.slack.com" }}
	socket, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	c := &connection{Conn: socket, sent: map[string]bool{}}
	hello := control{Type: "hello"}
	s.change(func() {
		s.connections = append(s.connections, c)
		hello.Connections = len(s.connections)
	})
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		s.readAcks(c)
		s.change(func() {
			s.connections = slices.DeleteFunc(s.connections, func(other *connection) bool { return other == c })
		})
	}()
	defer func() { _ = c.Close(); <-closed }()
	pings := time.NewTicker(5 * time.Second)
	defer pings.Stop()
	for err = c.WriteJSON(hello); err == nil; {
		changed := s.changed.Next()
		err = s.writeDue(c)
		select {
		case <-changed:
		case <-pings.C:
			err = c.WriteMessage(websocket.PingMessage, nil)
		case <-closed:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func (s *Server) writeDue(c *connection) error {
	var due []Envelope
	s.mu.Lock()
	refresh := c.refresh
	c.refresh = false
	for _, e := range s.unacked {
		if newest := len(s.connections) > 0 && s.connections[len(s.connections)-1] == c; newest && !c.sent[e.ID] {
			c.sent[e.ID] = true
			due = append(due, e)
		}
	}
	s.mu.Unlock()
	if refresh {
		return c.WriteJSON(control{Type: "disconnect", Reason: "refresh_requested"})
	}
	for _, e := range due {
		if err := c.WriteJSON(e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) readAcks(c *connection) {
	for {
		var ack Envelope
		if c.ReadJSON(&ack) != nil {
			return
		}
		s.change(func() {
			s.unacked = slices.DeleteFunc(s.unacked, func(e Envelope) bool { return e.ID == ack.ID })
			s.answers[ack.ID] = string(ack.Payload)
		})
	}
}

// Deliver sends a request, or sends it again, under a new envelope id.
func (s *Server) Deliver(e Envelope) Envelope {
	s.change(func() {
		e.ID = s.newID("envelope")
		s.unacked = append(s.unacked, e)
	})
	return e
}

// WaitAck waits for a request's acknowledgement and returns its payload.
func (s *Server) WaitAck(e Envelope) (payload string) {
	s.t.Helper()
	s.await("the bot acknowledged "+string(e.Payload), func() (ok bool) { payload, ok = s.answers[e.ID]; return ok })
	return payload
}

// Unacknowledged counts the requests that a new connection would still get.
func (s *Server) Unacknowledged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unacked)
}

// Refresh asks the bot to reconnect, as Slack does every few hours.
func (s *Server) Refresh() {
	s.change(func() {
		for _, c := range s.connections {
			c.refresh = true
		}
	})
}

// DropConnections cuts the sockets without a word.
func (s *Server) DropConnections() {
	s.change(func() {
		for _, c := range s.connections {
			_ = c.Close()
		}
		s.connections = nil
	})
}
