// Package telegram connects Pipe to the Telegram Bot API by long polling.
package telegram

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// Platform is the name of this platform in addresses. A person's private chat
// has their user id.
const Platform = "telegram"

const (
	pollTime = 50 * time.Second
	// callTimeout bounds the small calls that are made between polls.
	callTimeout = 5 * time.Second
	// conflictLinger keeps a second instance in sight while the two take turns.
	conflictLinger = 2 * time.Minute
)

// Config configures the adapter.
type Config struct {
	Token string
	// APIURL replaces Telegram's own server if it is set.
	APIURL string
	// People are the user ids that get their command menu at start-up. Others
	// get it with their first message.
	People []string
	Log    *slog.Logger
}

// Adapter implements chat.Adapter and chat.Paced.
type Adapter struct {
	config  Config
	log     *slog.Logger
	client  *http.Client
	api     *bot.Bot
	trouble chat.Trouble
}

// New returns an adapter. It contacts nobody.
func New(config Config) (*Adapter, error) {
	config.Token = strings.TrimSpace(config.Token)
	if config.Token == "" || strings.ContainsFunc(config.Token, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/?#%", r) }) {
		return nil, errors.New("telegram.token is not a bot token; copy it again from @BotFather (it looks like 123456:ABC-DEF)")
	}
	a := &Adapter{config: config, log: config.Log.With("platform", Platform)}
	a.trouble.Log = a.log
	a.client = chat.NewHTTPClient()
	var err error
	a.api, err = a.connect(a.client)
	return a, err
}

func (a *Adapter) connect(client bot.HttpClient, options ...bot.Option) (*bot.Bot, error) {
	options = append(options, bot.WithSkipGetMe(), bot.WithHTTPClient(pollTime, client))
	if a.config.APIURL != "" {
		options = append(options, bot.WithServerURL(strings.TrimRight(a.config.APIURL, "/")))
	}
	return bot.New(a.config.Token, options...)
}

// Platform returns "telegram".
func (a *Adapter) Platform() string { return Platform }

// Health returns why the bot cannot hear, or nil.
func (a *Adapter) Health() error { return a.trouble.Err() }

// Pace is a second for a private chat, and three for a group.
func (a *Adapter) Pace(to chat.Address) time.Duration {
	if strings.HasPrefix(to.Chat, "-") {
		return 3 * time.Second
	}
	return time.Second
}

// Run polls until ctx ends.
func (a *Adapter) Run(ctx context.Context, handler chat.Handler) error {
	defer a.client.CloseIdleConnections()
	r := &receiver{Adapter: a, handler: handler, menus: make(chan menuScope, 64)}
	poller, err := a.connect(r,
		bot.WithAllowedUpdates(bot.AllowedUpdates{"message", "callback_query"}),
		bot.WithErrorsHandler(func(err error) { r.pollFailed(ctx, err) }),
		// The receiver has handled each update by the time it gets here.
		bot.WithDefaultHandler(func(context.Context, *bot.Bot, *models.Update) {}),
		bot.WithNotAsyncHandlers(), bot.WithUpdatesChannelCap(0))
	if err != nil {
		return err
	}
	var menus sync.WaitGroup
	menus.Go(func() { r.keepMenus(ctx) })
	poller.Start(ctx)
	menus.Wait()
	return nil
}

// explain turns the library's error into a final one or a *chat.RetryError,
// without the token.
func (a *Adapter) explain(err error) error {
	if err == nil {
		return nil
	}
	text := strings.ReplaceAll(err.Error(), a.config.Token, "***")
	safe := fmt.Errorf("%.300s", text)
	if limited, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		return &chat.RetryError{After: time.Duration(limited.RetryAfter) * time.Second, Err: safe}
	}
	// The library has no error value for status 413.
	_, moved := errors.AsType[*bot.MigrateError](err)
	if moved || errors.Is(err, bot.ErrorBadRequest) || errors.Is(err, bot.ErrorForbidden) || strings.Contains(text, "Request Entity Too Large") {
		return safe
	}
	// A refused token counts as temporary: replies wait for a new one.
	return &chat.RetryError{Err: safe}
}
