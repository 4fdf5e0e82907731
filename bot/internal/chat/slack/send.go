package slack

import (
	"bytes"
	"context"
	"strings"

	"github.com/slack-go/slack"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// Send delivers one of Parts' results. The slash command works in channels
// that the bot has not joined; its answer then goes to the person directly.
func (a *Adapter) Send(ctx context.Context, to chat.Address, part chat.Message) (string, error) {
	id, err := a.send(ctx, to, part)
	if refusedWith(err, "not_in_channel", "channel_not_found") {
		a.mu.Lock()
		asker := a.askers[to.Chat]
		a.mu.Unlock()
		if asker != "" && part.Purpose != chat.Alert {
			why := slack.NewTextBlockObject(slack.PlainTextType, "Pipe is not a member of the conversation you asked in. Invite it to get answers there.", false, false)
			id, err = a.send(ctx, chat.Address{Chat: asker}, part, slack.NewContextBlock("", why))
		}
	}
	return id, a.explain(err)
}

func (a *Adapter) send(ctx context.Context, to chat.Address, part chat.Message, lead ...slack.Block) (string, error) {
	if len(part.Files) > 0 {
		return "", a.upload(ctx, to, part.Files[0])
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := content(part, lead...)
	if to.Thread != "" {
		options = append(options, slack.MsgOptionTS(to.Thread))
	}
	channel, ts, err := a.api.PostMessageContext(ctx, to.Chat, options...)
	return channel + "/" + ts, err
}

func (a *Adapter) upload(ctx context.Context, to chat.Address, file chat.File) error {
	// Unlike a message, a file cannot be addressed to a member.
	if isMember(to.Chat) {
		channel, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{to.Chat}})
		if err != nil {
			return err
		}
		if channel != nil {
			to.Chat = channel.ID
		}
	}
	_, err := a.api.UploadFileContext(ctx, slack.UploadFileParameters{
		Channel: to.Chat, ThreadTimestamp: to.Thread,
		Filename: file.Name, Title: file.Name, FileSize: len(file.Data), Reader: bytes.NewReader(file.Data),
	})
	return err
}

// Edit replaces a text that Send delivered.
func (a *Adapter) Edit(ctx context.Context, _ chat.Address, id string, part chat.Message) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	channel, ts, _ := strings.Cut(id, "/")
	_, _, _, err := a.api.UpdateMessageContext(ctx, channel, ts, content(part)...)
	return a.explain(err)
}
