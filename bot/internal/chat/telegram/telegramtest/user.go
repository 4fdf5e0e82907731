package telegramtest

import (
	"fmt"
	"strconv"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// User is a person in one chat. The embedded view waits for the bot there.
type User struct {
	chattest.View
	server      *Server
	account     Account
	chat, topic int64
}

// User returns a person in their private chat with the bot.
func (s *Server) User(id int64, name string) User {
	return User{server: s, account: Account{ID: id, Name: name}}.In(id)
}

// In returns the same person in a group, whose id is negative.
func (u User) In(chat int64) User {
	u.chat, u.topic = chat, 0
	u.View = chattest.View{T: u.server.t, Transcript: &u.server.transcript, Chat: fmt.Sprint(chat)}
	return u
}

// InTopic returns the same person in a topic of a forum.
func (u User) InTopic(chat, topic int64) User {
	u = u.In(chat)
	u.topic = topic
	u.server.change(func() { u.server.topics[fmt.Sprintf("%d/%d", chat, topic)] = true })
	return u
}

// Option changes a message before it is sent.
type Option func(*Server, *Incoming)

// Send writes to the bot.
func (u User) Send(text string, options ...Option) Update {
	return u.server.Deliver(u.Compose(text, options...))[0]
}

// Compose returns the update that Send would deliver.
func (u User) Compose(text string, options ...Option) Update {
	m := &Incoming{Date: time.Now().Unix(), Chat: chatOf(u.chat), From: &u.account, Text: text, Thread: u.topic, InTopic: u.topic != 0}
	u.server.change(func() {
		u.server.lastMessage++
		m.ID = u.server.lastMessage
		for _, option := range options {
			option(u.server, m)
		}
	})
	return Update{Message: m}
}

// Edit changes the text of a message sent earlier.
func (u User) Edit(sent Update, text string) {
	edited := *sent.Message
	edited.Text = text
	u.server.Deliver(Update{Edited: &edited})
}

// Press presses a button of the message, as it was when the test got it, and
// returns the bot's notice.
func (u User) Press(m chattest.Message, label string) string {
	u.T.Helper()
	id := u.Tap(m, label).Press.ID
	var notice *string
	u.server.await("the bot answered the press of "+label, func() bool { notice = u.server.presses[id]; return notice != nil })
	return *notice
}

// Tap is Press without waiting for the answer.
func (u User) Tap(m chattest.Message, label string) Update {
	u.T.Helper()
	button, ok := m.Button(label)
	if !ok {
		u.T.Fatalf("there is no button %s on %s", label, m)
	}
	press := &Callback{From: &u.account, Message: onWire(m), Data: button.Data}
	u.server.change(func() {
		press.ID = fmt.Sprint(len(u.server.presses) + 1)
		u.server.presses[press.ID] = nil
	})
	return u.server.Deliver(Update{Press: press})[0]
}

// WaitMenu waits for the chat's command menu and returns its names.
func (u User) WaitMenu() (names []string) {
	u.T.Helper()
	u.server.await("the bot set a menu", func() bool { names = u.server.menus[u.chat]; return names != nil })
	return names
}

// Block makes Telegram refuse the bot's messages to this chat.
func (u User) Block() { u.server.change(func() { u.server.blocked[u.chat] = true }) }

// Deliver queues updates at one stroke and returns them with their ids.
func (s *Server) Deliver(updates ...Update) []Update {
	s.change(func() {
		for i := range updates {
			s.lastUpdate++
			updates[i].ID = s.lastUpdate
		}
		s.unconfirmed = append(s.unconfirmed, updates...)
	})
	return updates
}

// Redeliver puts an update into the next batch again, whatever its offset.
func (s *Server) Redeliver(update Update) { s.change(func() { s.again = append(s.again, update) }) }

func onWire(m chattest.Message) *Incoming {
	parse := func(text string) int64 {
		n, _ := strconv.ParseInt(text, 10, 64) // no thread is 0
		return n
	}
	wire := &Incoming{
		ID: parse(m.ID), Date: time.Now().Unix(), Chat: chatOf(parse(m.Chat)), From: botAccount(),
		Thread: parse(m.Thread), InTopic: m.Thread != "", Text: m.Text,
	}
	if len(m.Buttons) > 0 {
		wire.Keyboard = &Keyboard{Rows: make([][]Key, 1)}
		for _, button := range m.Buttons {
			wire.Keyboard.Rows[0] = append(wire.Keyboard.Rows[0], Key{button.Label, button.Data})
		}
	}
	return wire
}

// SentAgo backdates a message, as after downtime.
func SentAgo(age time.Duration) Option {
	return func(_ *Server, m *Incoming) { m.Date = time.Now().Add(-age).Unix() }
}

// Forwarded makes the text someone else's.
func Forwarded() Option {
	return func(_ *Server, m *Incoming) { m.Forward = &Origin{Type: "hidden_user", Date: m.Date, Name: "Someone"} }
}

// ReplyTo makes the message a reply to one of the bot's.
func ReplyTo(to chattest.Message) Option {
	return func(_ *Server, m *Incoming) { m.ReplyTo = onWire(to) }
}

// Document attaches a file and makes the text its caption.
func Document(name string, data []byte) Option {
	return func(s *Server, m *Incoming) { m.Document = s.attach(m, name, data) }
}

// Photo attaches a picture and makes the text its caption.
func Photo(data []byte) Option {
	return func(s *Server, m *Incoming) {
		m.Photo = []File{*s.attach(m, "", []byte("thumbnail")), *s.attach(m, "", data)}
	}
}

// Voice attaches a recording.
func Voice(data []byte) Option {
	return func(s *Server, m *Incoming) { m.Voice = s.attach(m, "", data) }
}

// Album makes the message one of an album.
func Album(id string) Option { return func(_ *Server, m *Incoming) { m.Album = id } }

func (s *Server) attach(m *Incoming, name string, data []byte) *File {
	m.Caption, m.Text = m.Caption+m.Text, ""
	id := fmt.Sprint("file", len(s.files))
	s.files[id] = data
	return &File{ID: id, Name: name, Size: len(data)}
}
