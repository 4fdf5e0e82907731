package telegram

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// textTimeout is how long a silent connection may hold up a chat.
const textTimeout = 20 * time.Second

// Send delivers one of Parts' results. It follows a group that has become a
// supergroup, and writes to the group itself if the topic is gone.
func (a *Adapter) Send(ctx context.Context, to chat.Address, part chat.Message) (string, error) {
	sent, err := a.send(ctx, to, part)
	if moved, ok := errors.AsType[*bot.MigrateError](err); ok {
		to.Chat = strconv.Itoa(moved.MigrateToChatID)
		sent, err = a.send(ctx, to, part)
	}
	if refusedFor(err, "thread not found") || refusedFor(err, "TOPIC_") {
		to.Thread = ""
		sent, err = a.send(ctx, to, part)
	}
	if err != nil {
		return "", a.explain(err)
	}
	return fmt.Sprintf("%s/%d", to.Chat, sent.ID), nil
}

func (a *Adapter) send(ctx context.Context, to chat.Address, part chat.Message) (*models.Message, error) {
	if len(part.Files) > 0 {
		return a.upload(ctx, to, part.Files[0])
	}
	ctx, cancel := context.WithTimeout(ctx, textTimeout)
	defer cancel()
	params := &bot.SendMessageParams{
		ChatID: to.Chat, MessageThreadID: threadOf(to),
		Text: htmlOf(part), ParseMode: models.ParseModeHTML, LinkPreviewOptions: noPreview(),
		DisableNotification: part.Purpose == chat.Progress,
	}
	if len(part.Buttons) > 0 {
		params.ReplyMarkup = keyboard(part.Buttons)
	}
	return a.api.SendMessage(ctx, params)
}

func (a *Adapter) upload(ctx context.Context, to chat.Address, file chat.File) (*models.Message, error) {
	content := func() *models.InputFileUpload {
		return &models.InputFileUpload{Filename: file.Name, Data: bytes.NewReader(file.Data)}
	}
	if kind := http.DetectContentType(file.Data); kind == "image/png" || kind == "image/jpeg" {
		sent, err := a.api.SendPhoto(ctx, &bot.SendPhotoParams{ChatID: to.Chat, MessageThreadID: threadOf(to), Photo: content()})
		// A picture that is too large or too narrow still goes as a document.
		if !errors.Is(err, bot.ErrorBadRequest) {
			return sent, err
		}
	}
	return a.api.SendDocument(ctx, &bot.SendDocumentParams{ChatID: to.Chat, MessageThreadID: threadOf(to), Document: content()})
}

// Edit replaces a text that Send delivered.
func (a *Adapter) Edit(ctx context.Context, _ chat.Address, id string, part chat.Message) error {
	chatID, number, _ := strings.Cut(id, "/")
	messageID, err := strconv.Atoi(number)
	if err != nil {
		return fmt.Errorf("%q is not the id of a Telegram message", id)
	}
	ctx, cancel := context.WithTimeout(ctx, textTimeout)
	defer cancel()
	_, err = a.api.EditMessageText(ctx, &bot.EditMessageTextParams{
		ChatID: chatID, MessageID: messageID,
		Text: htmlOf(part), ParseMode: models.ParseModeHTML, LinkPreviewOptions: noPreview(),
		ReplyMarkup: keyboard(part.Buttons),
	})
	if refusedFor(err, "message is not modified") {
		return nil
	}
	return a.explain(err)
}

// htmlOf escapes a message that did not come from Parts.
func htmlOf(part chat.Message) string {
	if len(part.Blocks) == 1 && part.Blocks[0].Format == formatHTML {
		return part.Blocks[0].Text
	}
	return escape(part.Plain())
}

// noPreview keeps Telegram from fetching an address, which could carry data out.
func noPreview() *models.LinkPreviewOptions {
	return &models.LinkPreviewOptions{IsDisabled: bot.True()}
}

func threadOf(to chat.Address) int {
	thread, _ := strconv.Atoi(to.Thread) // no thread is 0
	return thread
}

// refusedFor reads the description, which is all that tells 400s apart.
func refusedFor(err error, description string) bool {
	return errors.Is(err, bot.ErrorBadRequest) && strings.Contains(err.Error(), description)
}
