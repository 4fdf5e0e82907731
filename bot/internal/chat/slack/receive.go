package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// courtesyTimeout bounds calls that hold up the next request.
const courtesyTimeout = 2 * time.Second

// receiver turns requests into messages and presses, one at a time.
type receiver struct {
	*Adapter
	handler chat.Handler
	// me is the bot's member id.
	me string
	// names holds the display names of admins and viewers.
	names map[string]string
	// lastMessage is the Event of the message handed over last.
	lastMessage string
}

func (r *receiver) receive(ctx context.Context, e envelope) {
	var err error
	switch e.Type {
	case socketmode.RequestTypeEventsAPI:
		var callback struct{ Event event }
		if err = json.Unmarshal(e.Payload, &callback); err == nil {
			r.event(ctx, callback.Event)
		}
	case socketmode.RequestTypeSlashCommands:
		var command slack.SlashCommand
		if err = json.Unmarshal(e.Payload, &command); err == nil {
			r.slashCommand(ctx, command, e.EnvelopeID)
		}
	case socketmode.RequestTypeInteractive:
		var callback slack.InteractionCallback
		if err = json.Unmarshal(e.Payload, &callback); err == nil {
			r.press(ctx, callback, e)
		}
	}
	if err != nil {
		r.log.Warn("skipped a request that could not be decoded", "type", e.Type, "error", err)
	}
}

// slashAnswer travels with the acknowledgement of a slash command.
type slashAnswer struct {
	ResponseType string `json:"response_type"`
	Text         string `json:"text,omitempty"`
}

// firstAnswer shows the channel what was asked, or tells the person that Pipe
// does not listen there. A stranger learns nothing.
func (r *receiver) firstAnswer(request socketmode.Request) *slashAnswer {
	var command slack.SlashCommand
	switch {
	case request.Type != socketmode.RequestTypeSlashCommands, !request.AcceptsResponsePayload,
		json.Unmarshal(request.Payload, &command) != nil,
		!r.handler.Knows(chat.Person{Platform: Platform, ID: command.UserID}):
		return nil
	case !r.allows(command.ChannelID):
		return &slashAnswer{slack.ResponseTypeEphemeral, "Pipe does not listen in this channel. Send it a direct message, or add " + escape(command.ChannelID) + " to slack.channels."}
	case r.config.Redact(unwrap(command.Text)) != unwrap(command.Text):
		return nil
	}
	return &slashAnswer{ResponseType: slack.ResponseTypeInChannel}
}

func (r *receiver) slashCommand(ctx context.Context, command slack.SlashCommand, envelopeID string) {
	if !r.allows(command.ChannelID) {
		return
	}
	in := chat.Incoming{
		Event:  "slash:" + cmp.Or(command.TriggerID, envelopeID),
		At:     chat.Address{Platform: Platform, Chat: command.ChannelID},
		From:   r.person(ctx, command.UserID, command.UserName),
		SentAt: time.Now(),
	}
	typed := cmp.Or(strings.TrimSpace(command.Text), "help")
	if r.config.IsCommand(firstWord(typed)) {
		typed = "/" + typed
	}
	in.Text, in.Quoted = readTyped(typed)
	if r.handler.Knows(in.From) {
		r.mu.Lock()
		r.askers[command.ChannelID] = command.UserID
		r.mu.Unlock()
	}
	r.handler.Message(ctx, in)
}

func (r *receiver) press(ctx context.Context, callback slack.InteractionCallback, e envelope) {
	actions := callback.ActionCallback.BlockActions
	if callback.Type != slack.InteractionTypeBlockActions || len(actions) == 0 {
		return
	}
	at := chat.Address{
		Platform: Platform,
		Chat:     cmp.Or(callback.Channel.ID, callback.Container.ChannelID),
		Thread:   cmp.Or(callback.Container.ThreadTs, callback.Message.ThreadTimestamp),
	}
	if at.Thread == cmp.Or(callback.Container.MessageTs, callback.Message.Timestamp) {
		at.Thread = "" // the message has a thread, and is not in one
	}
	notice := "Pipe no longer listens in this channel. Use /pipe approvals in a direct message."
	if r.allows(at.Chat) {
		notice = r.handler.Press(ctx, chat.Press{
			Event: "press:" + cmp.Or(callback.TriggerID, e.EnvelopeID) + ":" + actions[0].ActionTs,
			At:    at,
			From:  r.person(ctx, callback.User.ID, callback.User.Name),
			Data:  actions[0].Value,
		})
	}
	e.acknowledge()
	if notice == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
	defer cancel()
	options := append(content(chat.Say(notice)), slack.MsgOptionTS(at.Thread))
	if _, err := r.api.PostEphemeralContext(ctx, at.Chat, callback.User.ID, options...); err != nil {
		r.log.Debug("could not answer a button press", "error", err)
	}
}

// person looks up an admin's or a viewer's name once, if none came along.
func (r *receiver) person(ctx context.Context, id, name string) chat.Person {
	person := chat.Person{Platform: Platform, ID: id, Name: name}
	if name != "" || !r.handler.Knows(person) {
		return person
	}
	if _, asked := r.names[id]; !asked {
		ctx, cancel := context.WithTimeout(ctx, courtesyTimeout)
		defer cancel()
		r.names[id] = ""
		if user, err := r.api.GetUserInfoContext(ctx, id); err == nil {
			r.names[id] = cmp.Or(user.Name, user.RealName)
		}
	}
	person.Name = r.names[id]
	return person
}

// timeOf reads a message's timestamp. One that cannot be read counts as old.
func timeOf(ts string) time.Time {
	seconds, _ := strconv.ParseFloat(ts, 64)
	return time.UnixMicro(int64(seconds * 1e6))
}
