package setup

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/slack"
	"github.com/pipe-chatops/pipe/bot/internal/chat/telegram"
	"github.com/pipe-chatops/pipe/bot/internal/config"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

const (
	checkTimeout = 30 * time.Second
	pairTimeout  = 10 * time.Minute
)

// platform is a chat adapter that can try its tokens.
type platform interface {
	chat.Adapter
	Check(ctx context.Context) (name string, err error)
}

func newTelegram(settings config.Telegram) (platform, error) {
	return telegram.New(telegram.Config{Token: settings.Token.Reveal(), APIURL: settings.APIURL, Log: slog.New(slog.DiscardHandler)})
}

// newSlack needs a database only if the adapter is going to run.
func newSlack(settings config.Slack, db *store.DB) (platform, error) {
	return slack.New(slack.Config{
		BotToken: settings.BotToken.Reveal(), AppToken: settings.AppToken.Reveal(), APIURL: settings.APIURL, DB: db,
		IsCommand: func(string) bool { return false }, Redact: strings.Clone, Log: slog.New(slog.DiscardHandler),
	})
}

func botName(ctx context.Context, p platform) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	return p.Check(ctx)
}

// scratchDB is a database that is gone after release.
func scratchDB(ctx context.Context) (db *store.DB, release func(), err error) {
	dir, err := os.MkdirTemp("", "pipe-init")
	if err != nil {
		return nil, nil, err
	}
	if db, err = store.Open(ctx, dir); err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	return db, func() { _, _ = db.Close(), os.RemoveAll(dir) }, nil
}

// pairing is a chat.Handler that waits for someone to send its code.
type pairing struct {
	code   string
	sender atomic.Pointer[chat.Incoming]
	found  context.CancelFunc
}

func newPairing() *pairing { return &pairing{code: rand.Text()[:10]} }

// await returns the id of the first person to type the code.
func (p *pairing) await(ctx context.Context, adapter platform) (string, error) {
	listening, stop := context.WithTimeout(ctx, pairTimeout)
	defer stop()
	p.found = stop
	failure := adapter.Run(listening, p)
	in := p.sender.Load()
	if in == nil {
		return "", errors.Join(errors.New("the code did not arrive; run pipe init again, or give your id with a flag"), failure, adapter.Health())
	}
	for _, part := range adapter.Parts(chat.Say("You are now this Pipe's admin. It will answer once it is started.")) {
		_, _ = adapter.Send(ctx, in.At, part) // A courtesy; the terminal says the same.
	}
	return in.From.ID, nil
}

func (p *pairing) Message(_ context.Context, in chat.Incoming) {
	typed := strings.TrimSpace(strings.TrimPrefix(in.Text, "/start"))
	if strings.EqualFold(typed, p.code) && p.sender.CompareAndSwap(nil, &in) {
		p.found()
	}
}

func (*pairing) Press(context.Context, chat.Press) string { return "Pipe is being set up." }
func (*pairing) Knows(chat.Person) bool                   { return true }
func (*pairing) Menu(chat.Person) []chat.MenuItem         { return nil }
