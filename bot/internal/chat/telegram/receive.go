package telegram

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	// Clients cut a long paste at a break in the second half of a message.
	shortestPiece = maxText / 2
	// pieceGap is the most seconds between pieces of one message.
	pieceGap  = 2
	maxNotice = 200
)

// receive hands a batch to the handler in order, with the pieces of each
// album, paste or forward joined at the place of the first.
func (r *receiver) receive(ctx context.Context, updates []*models.Update) {
	joined := make([]bool, len(updates))
	for i, update := range updates {
		switch {
		case ctx.Err() != nil:
			return
		case update.CallbackQuery != nil:
			r.press(ctx, update.CallbackQuery)
		case fromPerson(update.Message) && !joined[i]:
			pieces := []*models.Message{update.Message}
			for j := i + 1; j < len(updates); j++ {
				next := updates[j].Message
				if !fromPerson(next) || next.From.ID != update.Message.From.ID || addressOf(next) != addressOf(update.Message) {
					continue
				}
				if next.ID != pieces[len(pieces)-1].ID {
					if !continues(pieces[len(pieces)-1], next) {
						break
					}
					pieces = append(pieces, next)
				}
				joined[j] = true
			}
			r.message(ctx, pieces)
		}
	}
}

// fromPerson rules out bots, channels and anonymous admins.
func fromPerson(m *models.Message) bool {
	return m != nil && m.From != nil && !m.From.IsBot && m.SenderChat == nil && !m.IsAutomaticForward
}

// mayContinue reports whether more pieces of a message may be on their way.
// A stranger cannot make others wait.
func (r *receiver) mayContinue(updates []*models.Update) bool {
	seen := map[int64]bool{}
	for i := len(updates) - 1; i >= 0; i-- {
		m := updates[i].Message
		if !fromPerson(m) || seen[m.From.ID] {
			continue
		}
		seen[m.From.ID] = true
		if (m.MediaGroupID != "" || m.ForwardOrigin != nil || length(m.Text) >= shortestPiece) && r.handler.Knows(personOf(m.From)) {
			return true
		}
	}
	return false
}

func continues(last, next *models.Message) bool {
	switch {
	case next.MediaGroupID != "" && next.MediaGroupID == last.MediaGroupID:
		return true
	case next.Date-last.Date > pieceGap:
		return false
	case next.ForwardOrigin != nil:
		// A comment arrives just before what it is about.
		return last.ForwardOrigin != nil || !strings.HasPrefix(last.Text, "/")
	}
	return last.ForwardOrigin == nil && next.Text != "" && length(last.Text) >= shortestPiece
}

func (r *receiver) message(ctx context.Context, pieces []*models.Message) {
	first := pieces[0]
	typed, quoted := r.content(pieces)
	text, addressed := r.unaddress(typed)
	var replyTo *chat.Replied
	if reply := repliedTo(first); reply != nil && r.isMine(reply) {
		replyTo = replied(reply)
		// A command that names another bot stays that bot's.
		addressed = addressed || !namesABot(typed)
	}
	private := first.Chat.Type == models.ChatTypePrivate
	if !addressed && !private {
		return
	}
	in := chat.Incoming{
		// Update ids start afresh after an idle week; message ids do not.
		Event:   fmt.Sprintf("%d:%d:%d", r.me.ID, first.Chat.ID, first.ID),
		At:      addressOf(first),
		From:    personOf(first.From),
		SentAt:  time.Unix(int64(first.Date), 0),
		Text:    straightened(text, first),
		Quoted:  quoted,
		ReplyTo: replyTo,
	}
	files := r.files(pieces)
	if in.Text == "" && in.Quoted == "" && len(files) == 0 && !isUnreadable(first) {
		if !addressed {
			return // a service message
		}
		in.Text = "/help"
	}
	if r.handler.Knows(in.From) {
		r.offerMenu(menuScope{chat: first.Chat.ID, user: first.From.ID})
		if !strings.HasPrefix(in.Text, "/") {
			r.showTyping(ctx, in.At)
		}
		in.Attachments = chat.Download(ctx, files)
	}
	if ctx.Err() == nil {
		r.handler.Message(ctx, in)
	}
}

func namesABot(text string) bool {
	command, _, _ := strings.Cut(text, " ")
	return strings.HasPrefix(command, "/") && strings.Contains(command, "@")
}

func isUnreadable(m *models.Message) bool {
	return m.Sticker != nil || m.Contact != nil || m.Location != nil || m.Poll != nil || m.Dice != nil || m.Story != nil || m.RichMessage != nil
}

func (r *receiver) showTyping(ctx context.Context, at chat.Address) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	// It is a courtesy, and nothing depends on it.
	_, _ = r.api.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: at.Chat, MessageThreadID: threadOf(at), Action: models.ChatActionTyping})
}

func (r *receiver) press(ctx context.Context, query *models.CallbackQuery) {
	if query.From.IsBot {
		return
	}
	press := chat.Press{Event: "press:" + query.ID, From: personOf(&query.From), Data: query.Data}
	switch card := query.Message; {
	case card.Message != nil:
		press.At = addressOf(card.Message)
	case card.InaccessibleMessage != nil:
		press.At = addressOf(&models.Message{Chat: card.InaccessibleMessage.Chat})
	default:
		press.At = chat.Address{Platform: Platform, Chat: press.From.ID}
	}
	notice := r.handler.Press(ctx, press)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A toast is gone before a whole sentence can be read.
	const longestToast = 40
	_, err := r.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
		CallbackQueryID: query.ID, Text: layout().Head(notice, maxNotice), ShowAlert: length(notice) > longestToast,
	})
	if err != nil {
		r.log.Debug("could not answer a button press", "error", r.explain(err))
	}
}

func addressOf(m *models.Message) chat.Address {
	at := chat.Address{Platform: Platform, Chat: strconv.FormatInt(m.Chat.ID, 10)}
	// Outside forums the field names a reply chain, which cannot be posted to.
	if m.IsTopicMessage {
		at.Thread = strconv.Itoa(m.MessageThreadID)
	}
	return at
}

func personOf(user *models.User) chat.Person {
	name := strings.TrimSpace(user.FirstName + " " + user.LastName)
	if name == "" {
		name = user.Username
	}
	return chat.Person{Platform: Platform, ID: strconv.FormatInt(user.ID, 10), Name: name}
}

// length counts UTF-16 units, as Telegram's offsets do.
func length(text string) int { return len(utf16.Encode([]rune(text))) }
