package slack

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// followFor is how long after their last message a person is heard in a thread.
const followFor = 7 * 24 * time.Hour

// event holds what message and app_mention events have in common.
type event struct {
	Type, Subtype       string
	User, Channel, Text string
	TS                  string
	ChannelType         string `json:"channel_type"`
	Thread              string `json:"thread_ts"`
	ParentUser          string `json:"parent_user_id"`
	BotID               string `json:"bot_id"`
	Edited              json.RawMessage
	Files               []sharedFile
	// Attachments are shared messages and previews, which others wrote.
	Attachments []struct{ Text, Fallback string }
}

type sharedFile struct {
	Name, Subtype, User string
	Size                int
	URLPrivate          string `json:"url_private"`
	URLPrivateDownload  string `json:"url_private_download"`
	IsExternal          bool   `json:"is_external"`
}

func (e event) fromPerson() bool {
	ordinary := e.Subtype == "" || e.Subtype == "file_share" || e.Subtype == "thread_broadcast"
	return (e.Type == "message" || e.Type == "app_mention") && ordinary && e.User != "" && e.BotID == "" && e.Edited == nil
}

func (r *receiver) event(ctx context.Context, e event) {
	if e.Type == "tokens_revoked" || e.Type == "app_uninstalled" {
		r.identify(ctx)
	}
	// A mention arrives as two events. They share this name, so the router
	// would drop the second too, but only after its files were fetched again.
	name := e.Channel + ":" + e.TS
	if !e.fromPerson() || e.User == r.me || !r.allows(e.Channel) || name == r.lastMessage {
		return
	}
	direct := e.ChannelType == "im" || isDirect(e.Channel)
	typed, mentioned := stripMention(e.Text, r.me)
	in := chat.Incoming{Event: name, At: chat.Address{Platform: Platform, Chat: e.Channel, Thread: e.Thread}, SentAt: timeOf(e.TS)}
	in.Text, in.Quoted = readTyped(typed)
	if !direct && !mentioned && e.Type != "app_mention" && !r.isFollowUp(ctx, e, typed) {
		return
	}
	for _, shared := range e.Attachments {
		in.Quoted = strings.TrimSpace(in.Quoted + "\n\n" + unwrap(cmp.Or(shared.Text, shared.Fallback)))
	}
	if in.Text == "" && in.Quoted == "" && len(e.Files) == 0 {
		in.Text = "/help"
	}
	if !direct {
		in.At.Thread = cmp.Or(e.Thread, e.TS)
	}
	in.From = r.person(ctx, e.User, "")
	if r.handler.Knows(in.From) {
		if !direct {
			r.follow(ctx, in.At, e.User)
		}
		in.Attachments = chat.Download(ctx, r.remotes(e.Files, e.User))
	}
	if ctx.Err() == nil {
		r.handler.Message(ctx, in)
		r.lastMessage = name
	}
}

// isFollowUp reports whether a message in a channel is for Pipe although it
// does not mention it. Colleagues who chat in someone's thread are not heard.
func (r *receiver) isFollowUp(ctx context.Context, e event, typed string) bool {
	if e.Thread == "" || strings.HasPrefix(typed, "<@") {
		return false
	}
	if name, bang := strings.CutPrefix(firstWord(typed), "!"); e.ParentUser == r.me || bang && r.config.IsCommand(name) {
		return true
	}
	var updated int64
	err := r.config.DB.Row(ctx, `SELECT updated FROM slack_threads WHERE channel = ? AND thread = ? AND person = ?`, e.Channel, e.Thread, e.User).Scan(&updated)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		r.log.Error("cannot look up a thread", "error", err)
	}
	return time.Since(time.Unix(updated, 0)) < followFor
}

func (r *receiver) follow(ctx context.Context, at chat.Address, person string) {
	_, pruneErr := r.config.DB.Exec(ctx, `DELETE FROM slack_threads WHERE updated < ?`, time.Now().Add(-followFor).Unix())
	_, err := r.config.DB.Exec(ctx, `INSERT OR REPLACE INTO slack_threads (channel, thread, person, updated) VALUES (?, ?, ?, ?)`,
		at.Chat, at.Thread, person, time.Now().Unix())
	if err := errors.Join(pruneErr, err); err != nil {
		r.log.Error("cannot remember a thread, so follow-ups there need a mention", "error", err)
	}
}

func (r *receiver) remotes(files []sharedFile, sender string) []chat.Remote {
	var remotes []chat.Remote
	for _, file := range files {
		remotes = append(remotes, chat.Remote{
			Name: cmp.Or(file.Name, "file"), Size: int64(file.Size), Spoken: file.Subtype == "slack_audio" && file.User == sender,
			Fetch: func(ctx context.Context, to io.Writer) error {
				address := cmp.Or(file.URLPrivateDownload, file.URLPrivate)
				if address == "" || file.IsExternal {
					return errors.New("Slack holds only a link to it")
				}
				return r.explain(r.api.GetFileContext(ctx, address, to))
			},
		})
	}
	return remotes
}
