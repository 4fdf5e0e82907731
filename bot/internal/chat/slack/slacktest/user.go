package slacktest

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// User is a member in one channel or thread. The embedded view waits for the
// bot in that channel.
type User struct {
	chattest.View
	server           *Server
	id, name, thread string
}

// User returns a member, whose id starts with U, in their direct messages.
func (s *Server) User(id, name string) User {
	s.change(func() { s.names[id] = name })
	return User{server: s, id: id, name: name}.In(directChannel(id))
}

// In returns the same member in a channel.
func (u User) In(channel string) User {
	u.View, u.thread = chattest.View{T: u.server.t, Transcript: &u.server.transcript, Chat: channel}, ""
	return u
}

// InThread returns the same member in the thread under a message.
func (u User) InThread(ts string) User {
	u.thread = ts
	return u
}

// Event is a message or app_mention event.
type Event struct {
	Type        string            `json:"type"`
	Subtype     string            `json:"subtype,omitempty"`
	User        string            `json:"user,omitempty"`
	BotID       string            `json:"bot_id,omitempty"`
	Channel     string            `json:"channel"`
	ChannelType string            `json:"channel_type,omitempty"`
	Text        string            `json:"text"`
	TS          string            `json:"ts"`
	Thread      string            `json:"thread_ts,omitempty"`
	ParentUser  string            `json:"parent_user_id,omitempty"`
	Edited      map[string]string `json:"edited,omitempty"`
	Files       []File            `json:"files,omitempty"`
	Attachments []Shared          `json:"attachments,omitempty"`
}

// File is an upload as an event describes it.
type File struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int    `json:"size"`
	URL  string `json:"url_private"`
}

// Shared is a forwarded message.
type Shared struct {
	Text    string `json:"text"`
	IsShare bool   `json:"is_share"`
}

// Sent is a message that a member sent.
type Sent struct {
	Envelope
	TS string
}

// Option changes an event before it is sent.
type Option func(*Server, *Event)

// Send writes a message, whose text is encoded as Slack's clients do.
func (u User) Send(text string, options ...Option) Sent {
	return u.server.event(u.compose(encode(text), options))
}

// Mention writes a message that starts with the bot's name. It arrives twice.
func (u User) Mention(text string, options ...Option) Sent {
	e := u.compose("<@"+BotID+"> "+encode(text), options)
	u.server.event(e)
	e.Type, e.ChannelType = "app_mention", ""
	return u.server.event(e)
}

func encode(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

func (u User) compose(text string, options []Option) Event {
	e := Event{Type: "message", User: u.id, Channel: u.Chat, ChannelType: "channel", Text: text, Thread: u.thread}
	if strings.HasPrefix(u.Chat, "D") {
		e.ChannelType = "im"
	}
	if _, botStarted := u.Transcript.Find(u.Chat, u.thread); botStarted {
		e.ParentUser = BotID
	}
	u.server.change(func() {
		e.TS = u.server.newTS()
		for _, option := range options {
			option(u.server, &e)
		}
	})
	return e
}

func (s *Server) event(e Event) Sent {
	payload := fmt.Appendf(nil, `{"type":"event_callback","event_id":%q,"event":%s}`, s.unique("Ev"), chattest.JSON(e))
	return Sent{s.Deliver(Envelope{Type: "events_api", Payload: payload}), e.TS}
}

func (s *Server) unique(prefix string) (id string) {
	s.change(func() { id = s.newID(prefix) })
	return id
}

// Slash types /pipe and the text.
func (u User) Slash(text string) Envelope {
	return u.server.Deliver(Envelope{Type: "slash_commands", AcceptsPayload: true, Payload: chattest.JSON(map[string]string{
		"command": "/pipe", "text": encode(text), "user_id": u.id, "user_name": u.name, "channel_id": u.Chat, "trigger_id": u.server.unique("trigger"),
	})})
}

// Press presses a button of the message, as it was when the test got it, and
// waits for the notice that only this member sees.
func (u User) Press(m chattest.Message, label string) string {
	u.T.Helper()
	before := u.server.stamp()
	u.Tap(m, label)
	return u.In(m.Chat).WaitFor("an answer to the press of "+label, func(m chattest.Message) bool { return m.OnlyFor == u.id && m.ID > before }).Text
}

func (s *Server) stamp() (ts string) {
	s.change(func() { ts = s.newTS() })
	return ts
}

// Tap is Press without waiting for a notice.
func (u User) Tap(m chattest.Message, label string) Envelope {
	u.T.Helper()
	button, ok := m.Button(label)
	if !ok {
		u.T.Fatalf("there is no button %s on %s", label, m)
	}
	return u.server.Deliver(Envelope{Type: "interactive", Payload: fmt.Appendf(nil, `{"type":"block_actions","trigger_id":%q,
		"user":{"id":%q,"name":%q},"channel":{"id":%q},"container":{"type":"message","message_ts":%q,"thread_ts":%q},
		"actions":[{"type":"button","block_id":"buttons","action_id":"button","value":%q,"action_ts":%q}]}`,
		u.server.unique("trigger"), u.id, u.name, m.Chat, m.ID, cmp.Or(m.Thread, m.ID), button.Data, u.server.stamp())})
}

// Raw replaces the text with one in Slack's own encoding.
func Raw(text string) Option { return func(_ *Server, e *Event) { e.Text = text } }

// SentAgo backdates a message, as for a late retry.
func SentAgo(age time.Duration) Option {
	return func(_ *Server, e *Event) {
		e.TS = fmt.Sprint(time.Now().Add(-age).Unix(), e.TS[strings.Index(e.TS, "."):])
	}
}

// Sharing forwards someone else's text with the message.
func Sharing(text string) Option {
	return func(_ *Server, e *Event) { e.Attachments = append(e.Attachments, Shared{encode(text), true}) }
}

// Upload attaches a file.
func Upload(name string, data []byte) Option {
	return func(s *Server, e *Event) {
		id := s.newID("F")
		s.files[id] = chattest.File{Name: name, Data: data}
		e.Subtype, e.Files = "file_share", append(e.Files, File{id, name, len(data), s.origin + "/files/" + id})
	}
}
