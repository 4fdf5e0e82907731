package slacktest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/chat/chattest"
)

// call needs the lock, and returns the response's body.
func (s *Server) call(method string, r *http.Request) string {
	token, want := cmp.Or(r.FormValue("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")), BotToken
	if method == "apps.connections.open" {
		want = AppToken
	}
	switch {
	case token != want:
		return refuse("invalid_auth")
	case s.revoked[token]:
		return refuse("token_revoked")
	}
	s.calls = append(s.calls, chattest.CallOf(method, r))
	switch method {
	case "auth.test":
		return fmt.Sprintf(`{"ok":true,"team":"Test","user":"pipe","user_id":%q,"bot_id":"B0PIPE"}`, BotID)
	case "apps.connections.open":
		return fmt.Sprintf(`{"ok":true,"url":"ws%s/socket"}`, strings.TrimPrefix(s.origin, "http"))
	case "users.info":
		return fmt.Sprintf(`{"ok":true,"user":{"id":%q,"name":%q}}`, r.FormValue("user"), s.names[r.FormValue("user")])
	case "conversations.open":
		return fmt.Sprintf(`{"ok":true,"channel":{"id":%q}}`, directChannel(r.FormValue("users")))
	case "chat.postMessage", "chat.postEphemeral", "chat.update":
		return s.post(method, r)
	case "files.getUploadURLExternal":
		if r.FormValue("filename") == "" || cmp.Or(r.FormValue("length"), "0") == "0" {
			return s.malformed("invalid_arguments", errors.New("a file needs a name and a length"))
		}
		id := s.newID("F")
		s.files[id] = chattest.File{Name: r.FormValue("filename")}
		return fmt.Sprintf(`{"ok":true,"file_id":%q,"upload_url":"%s/upload/%s"}`, id, s.origin, id)
	case "files.completeUploadExternal":
		return s.share(r)
	}
	return s.malformed("unknown_method", errors.New(method))
}

func (s *Server) post(method string, r *http.Request) string {
	m := chattest.Message{Chat: r.FormValue("channel"), Thread: r.FormValue("thread_ts"), Raw: r.FormValue("blocks"), OnlyFor: r.FormValue("user")}
	if method == "chat.postMessage" {
		m.Chat = directChannel(m.Chat)
	}
	switch text := r.FormValue("text"); {
	case m.Chat == "" || strings.HasPrefix(m.Chat, "U"):
		return refuse("channel_not_found")
	case s.outside[m.Chat]:
		return refuse("not_in_channel")
	case text == "":
		return s.malformed("no_text", errors.New("notifications need it"))
	case length(text) > 4000:
		return s.malformed("msg_too_long", fmt.Errorf("%d characters", length(text)))
	case strings.Contains(text, "<"):
		s.t.Errorf("unescaped text could ping or disguise a link: %q", text)
	case r.FormValue("unfurl_links") != "false" || r.FormValue("unfurl_media") != "false":
		s.t.Errorf("unfurling is on for %q", text)
	}
	if err := readBlocks(&m, r.FormValue("text")); err != nil {
		return s.malformed("invalid_blocks", err)
	}
	if method == "chat.update" {
		m.ID = r.FormValue("ts")
		if _, ok := s.transcript.Find(m.Chat, m.ID); !ok {
			return refuse("message_not_found")
		}
		s.transcript.Replace(m)
	} else {
		m.ID = s.newTS()
		s.transcript.Add(m)
	}
	return fmt.Sprintf(`{"ok":true,"channel":%q,"ts":%q}`, m.Chat, m.ID)
}

func (s *Server) share(r *http.Request) string {
	var files []struct{ ID string }
	if err := json.Unmarshal([]byte(r.FormValue("files")), &files); err != nil || len(files) != 1 || s.files[files[0].ID].Data == nil {
		return s.malformed("file_not_found", err)
	}
	channel, file := r.FormValue("channel_id"), s.files[files[0].ID]
	switch {
	case channel == "" || strings.HasPrefix(channel, "U"):
		return s.malformed("invalid_arguments", fmt.Errorf("%q is not a channel", channel))
	case s.outside[channel]:
		return refuse("not_in_channel")
	}
	file.Picture = strings.HasPrefix(http.DetectContentType(file.Data), "image/")
	s.transcript.Add(chattest.Message{ID: s.newTS(), Chat: channel, Thread: r.FormValue("thread_ts"), File: &file})
	return fmt.Sprintf(`{"ok":true,"files":[{"id":%q}]}`, files[0].ID)
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	content, _, err := r.FormFile("file")
	var data []byte
	if err == nil {
		defer content.Close()
		data, err = io.ReadAll(content)
	}
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.Inject("upload", w, func(w http.ResponseWriter) {
		s.change(func() { s.files[r.PathValue("id")] = chattest.File{Name: s.files[r.PathValue("id")].Name, Data: data} })
		fmt.Fprint(w, "OK")
	}, throttle)
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+BotToken {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	s.mu.Lock()
	data := s.files[r.PathValue("id")].Data
	s.mu.Unlock()
	s.Inject("download", w, func(w http.ResponseWriter) { _, _ = w.Write(data) }, throttle)
}
