package telegram

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// content separates what the person typed from what others wrote.
func (r *receiver) content(pieces []*models.Message) (typed, quoted string) {
	quotes := []string{r.replyContext(pieces[0])}
	separator := ""
	for _, m := range pieces {
		if isForeign(m) {
			quotes = append(quotes, m.Text+m.Caption)
			continue
		}
		own, blockquotes := splitQuotes(m.Text+m.Caption, append(m.Entities, m.CaptionEntities...))
		quotes = append(quotes, blockquotes...)
		if startsWithCommand(m) {
			// Leaving words out would make it another command.
			own = m.Text + m.Caption
		}
		if own != "" {
			typed += separator + own
		}
		// A client drops the break at which it cut, if it found one.
		if separator = "\n"; length(m.Text) >= maxText {
			separator = ""
		}
	}
	for _, quote := range quotes {
		if quote != "" {
			quoted += quote + "\n\n"
		}
	}
	return strings.TrimSpace(typed), strings.TrimSpace(quoted)
}

// straightened undoes smart punctuation in a command. Code formatting or a
// straight quote shows that the text is already as the person meant it.
func straightened(text string, m *models.Message) string {
	isCode := func(e models.MessageEntity) bool {
		return e.Type == models.MessageEntityTypeCode || e.Type == models.MessageEntityTypePre
	}
	if !strings.HasPrefix(text, "/") || strings.ContainsAny(text, `"'`) || slices.ContainsFunc(m.Entities, isCode) {
		return text
	}
	return chat.Straighten(text)
}

func startsWithCommand(m *models.Message) bool {
	quotedStart := func(e models.MessageEntity) bool { return isQuote(e) && e.Offset == 0 }
	return strings.HasPrefix(m.Text, "/") && !slices.ContainsFunc(m.Entities, quotedStart)
}

func isQuote(entity models.MessageEntity) bool {
	return entity.Type == models.MessageEntityTypeBlockquote || entity.Type == models.MessageEntityTypeExpandableBlockquote
}

// isForeign reports whether someone other than the sender wrote the message.
func isForeign(m *models.Message) bool { return m.ForwardOrigin != nil || m.ViaBot != nil }

// replyContext returns the text that a reply points at. Replying is how people
// talk to the bot in a group, or answer a card, and that quotes nothing.
func (r *receiver) replyContext(m *models.Message) string {
	reply := repliedTo(m)
	switch {
	case m.Quote != nil:
		return m.Quote.Text
	case reply == nil, r.isMine(reply) && (m.Chat.Type != models.ChatTypePrivate || reply.ReplyMarkup != nil):
		return ""
	}
	return reply.Text + reply.Caption
}

// repliedTo leaves out the topic's first message, to which every other
// message in a topic formally replies.
func repliedTo(m *models.Message) *models.Message {
	if m.ReplyToMessage == nil || m.ReplyToMessage.ForumTopicCreated != nil {
		return nil
	}
	return m.ReplyToMessage
}

func (r *receiver) isMine(m *models.Message) bool { return m.From != nil && m.From.ID == r.me.ID }

func replied(m *models.Message) *chat.Replied {
	to := &chat.Replied{}
	if m.ReplyMarkup != nil {
		for _, key := range slices.Concat(m.ReplyMarkup.InlineKeyboard...) {
			to.Buttons = append(to.Buttons, key.CallbackData)
		}
	}
	return to
}

func splitQuotes(text string, entities []models.MessageEntity) (own string, quotes []string) {
	units, at := utf16.Encode([]rune(text)), 0
	for _, entity := range entities {
		if end := min(entity.Offset+entity.Length, len(units)); isQuote(entity) && at <= entity.Offset && entity.Offset < end {
			own += string(utf16.Decode(units[at:entity.Offset]))
			quotes = append(quotes, string(utf16.Decode(units[entity.Offset:end])))
			at = end
		}
	}
	return own + string(utf16.Decode(units[at:])), quotes
}

// unaddress removes the bot's name from a command or from the start of a
// message, and reports whether the text is meant for this bot.
func (r *receiver) unaddress(text string) (plain string, addressed bool) {
	first, rest := text, ""
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		first, rest = text[:i], text[i:]
	}
	if strings.HasPrefix(first, "/") {
		if command, name, named := strings.Cut(first, "@"); named && strings.EqualFold(name, r.me.Username) {
			return command + rest, true
		}
		return text, !strings.ContainsAny(first[1:], "@/")
	}
	isMention := func(word string) bool {
		return strings.EqualFold(strings.TrimRight(word, ",:.!?"), "@"+r.me.Username)
	}
	if isMention(first) {
		return strings.TrimSpace(rest), true
	}
	for word := range strings.FieldsSeq(text) {
		addressed = addressed || isMention(word)
	}
	return text, addressed
}

// files lists what is attached to the pieces and to the message they reply to.
func (r *receiver) files(pieces []*models.Message) []chat.Remote {
	reply := repliedTo(pieces[0])
	if reply != nil && !r.isMine(reply) && !strings.HasPrefix(pieces[0].Text, "/") {
		pieces = append([]*models.Message{reply}, pieces...)
	}
	var files []chat.Remote
	add := func(id, name string, size int64) {
		files = append(files, chat.Remote{Name: name, Size: size, Fetch: func(ctx context.Context, to io.Writer) error {
			return r.fetch(ctx, id, to)
		}})
	}
	for _, m := range pieces {
		switch {
		case len(m.Photo) > 0:
			largest := m.Photo[len(m.Photo)-1]
			add(largest.FileID, fmt.Sprintf("photo-%d.jpg", m.ID), int64(largest.FileSize))
		case m.Document != nil:
			add(m.Document.FileID, cmp.Or(m.Document.FileName, "file"), m.Document.FileSize)
		case m.Voice != nil:
			add(m.Voice.FileID, "voice.ogg", m.Voice.FileSize)
			files[len(files)-1].Spoken = !isForeign(m) && m != reply
		case m.Audio != nil:
			add(m.Audio.FileID, cmp.Or(m.Audio.FileName, "audio"), m.Audio.FileSize)
		case m.Video != nil:
			add(m.Video.FileID, cmp.Or(m.Video.FileName, "video.mp4"), m.Video.FileSize)
		case m.VideoNote != nil:
			add(m.VideoNote.FileID, "video.mp4", int64(m.VideoNote.FileSize))
		}
	}
	return files
}

func (a *Adapter) fetch(ctx context.Context, id string, to io.Writer) error {
	file, err := a.api.GetFile(ctx, &bot.GetFileParams{FileID: id})
	if err != nil {
		return a.explain(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.api.FileDownloadLink(file), nil)
	if err != nil {
		return a.explain(err)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return a.explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return a.explain(fmt.Errorf("Telegram answered %s", response.Status))
	}
	_, err = io.Copy(to, response.Body)
	return a.explain(err)
}
