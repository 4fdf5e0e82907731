package telegramtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// All of these hold s.mu.

func number(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64) // absent is 0
	return n
}

func (s *Server) getUpdates(r *http.Request) (json.RawMessage, *refusal) {
	if s.webhook {
		return nil, &refusal{Code: http.StatusConflict, Description: "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"}
	}
	s.unconfirmed = slices.DeleteFunc(s.unconfirmed, func(u Update) bool { return u.ID < number(r, "offset") })
	s.poll++
	s.changed.Fire()
	timeout := time.NewTimer(time.Duration(min(number(r, "timeout"), 50)) * time.Second)
	defer timeout.Stop()
	for mine, waiting := s.poll, true; waiting && len(s.unconfirmed)+len(s.again) == 0; {
		changed := s.changed.Next()
		s.mu.Unlock()
		select {
		case <-changed:
		case <-timeout.C:
			waiting = false
		case <-r.Context().Done():
			waiting = false
		}
		s.mu.Lock()
		if s.revoked {
			return nil, &refusal{Code: http.StatusUnauthorized, Description: "Unauthorized"}
		}
		if s.poll != mine {
			return nil, &refusal{Code: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"}
		}
	}
	batch := append(append([]Update{}, s.again...), s.unconfirmed[:min(len(s.unconfirmed), 100)]...)
	s.again = nil
	return chattest.JSON(batch), nil
}

func (s *Server) post(method string, r *http.Request) (json.RawMessage, *refusal) {
	chatID := number(r, "chat_id")
	m := chattest.Message{Chat: r.FormValue("chat_id"), Thread: r.FormValue("message_thread_id")}
	switch {
	case chatID == 0:
		return nil, badRequest("chat not found")
	case s.blocked[chatID]:
		return nil, &refusal{Code: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"}
	case s.moved[chatID] != 0:
		refused := badRequest("group chat was upgraded to a supergroup chat")
		refused.Parameters = map[string]int64{"migrate_to_chat_id": s.moved[chatID]}
		return nil, refused
	case m.Thread != "" && !s.topics[m.Chat+"/"+m.Thread]:
		return nil, badRequest("message thread not found")
	}
	read := s.readText
	if method == "sendDocument" || method == "sendPhoto" {
		read = s.readUpload
	}
	if refused := read(r, &m); refused != nil {
		return nil, refused
	}
	id := number(r, "message_id")
	if method == "editMessageText" {
		m.ID = fmt.Sprint(id)
		old, ok := s.transcript.Find(m.Chat, m.ID)
		if !ok {
			return nil, badRequest("message to edit not found")
		}
		if old.Raw == m.Raw && slices.Equal(old.Buttons, m.Buttons) {
			return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
		}
		s.transcript.Replace(m)
	} else {
		s.lastMessage++
		id, m.ID = s.lastMessage, fmt.Sprint(s.lastMessage)
		s.transcript.Add(m)
	}
	return chattest.JSON(Incoming{ID: id, Date: time.Now().Unix(), Chat: chatOf(chatID), From: botAccount(), Text: m.Text}), nil
}

func (s *Server) readText(r *http.Request, m *chattest.Message) *refusal {
	m.Raw = r.FormValue("text")
	m.Text = m.Raw
	if r.FormValue("parse_mode") == "HTML" {
		var err error
		if m.Text, err = ParseHTML(m.Raw); err != nil {
			return s.malformed("can't parse entities: %v", err)
		}
	}
	m.Text = asShown(m.Text)
	switch {
	case !utf8.ValidString(m.Raw):
		return s.malformed("text must be encoded in UTF-8")
	case m.Text == "":
		return s.malformed("message text is empty")
	case len(m.Raw) > 32768 || utf8.RuneCountInString(m.Text) > 4096:
		return s.malformed("message is too long")
	case !strings.Contains(r.FormValue("link_preview_options"), `"is_disabled":true`):
		s.t.Errorf("link previews are on for %q", m.Text)
	}
	if r.FormValue("reply_markup") == "" {
		return nil
	}
	var markup Keyboard
	if err := json.Unmarshal([]byte(r.FormValue("reply_markup")), &markup); err != nil || markup.Rows == nil {
		return s.malformed(`field "inline_keyboard" must be of type Array`)
	}
	for _, key := range slices.Concat(markup.Rows...) {
		if key.Text == "" || key.Data == "" || len(key.Data) > 64 {
			return s.malformed("BUTTON_DATA_INVALID")
		}
		m.Buttons = append(m.Buttons, chattest.Button{Label: key.Text, Data: key.Data})
	}
	return nil
}

func (s *Server) readUpload(r *http.Request, m *chattest.Message) *refusal {
	field := strings.ToLower(strings.TrimPrefix(r.PathValue("method"), "send"))
	file, header, err := r.FormFile(field)
	if err != nil {
		return s.malformed("there is no %s in the request", field)
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	switch {
	case err != nil || len(data) == 0:
		return s.malformed("file must be non-empty")
	case len(data) > 50<<20:
		return &refusal{Code: http.StatusRequestEntityTooLarge, Description: "Request Entity Too Large"}
	case field == "photo" && len(data) > 10<<20:
		return badRequest("file is too big for a photo")
	}
	m.File = &chattest.File{Name: header.Filename, Data: data, Picture: field == "photo"}
	return nil
}

func (s *Server) answerCallbackQuery(r *http.Request) (json.RawMessage, *refusal) {
	id, text := r.FormValue("callback_query_id"), r.FormValue("text")
	if answer, asked := s.presses[id]; !asked || answer != nil {
		return nil, badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if utf8.RuneCountInString(text) > 200 {
		return nil, s.malformed("MESSAGE_TOO_LONG")
	}
	s.presses[id] = &text
	return chattest.JSON(true), nil
}

func (s *Server) setMyCommands(r *http.Request) (json.RawMessage, *refusal) {
	var commands []struct{ Command, Description string }
	var scope struct {
		Chat int64 `json:"chat_id"`
	}
	if json.Unmarshal([]byte(r.FormValue("commands")), &commands) != nil || len(commands) > 100 {
		return nil, s.malformed("BOT_COMMANDS_TOO_MUCH")
	}
	if json.Unmarshal([]byte(r.FormValue("scope")), &scope) != nil {
		return nil, s.malformed("can't parse BotCommandScope")
	}
	var names []string
	valid := regexp.MustCompile(`^[a-z0-9_]{1,32}$`)
	for _, c := range commands {
		if !valid.MatchString(c.Command) || c.Description == "" || utf8.RuneCountInString(c.Description) > 256 {
			return nil, s.malformed("BOT_COMMAND_INVALID: %q", c.Command)
		}
		names = append(names, c.Command)
	}
	s.menus[scope.Chat] = names
	return chattest.JSON(true), nil
}

func (s *Server) getFile(id string) (json.RawMessage, *refusal) {
	data, ok := s.files[id]
	switch {
	case !ok:
		return nil, badRequest("invalid file_id")
	case len(data) > 20<<20:
		return nil, badRequest("file is too big")
	}
	return chattest.JSON(File{ID: id, Size: len(data), Path: "documents/" + id}), nil
}
