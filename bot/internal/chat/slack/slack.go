// Package slack connects Pipe to Slack in Socket Mode, which opens no port.
package slack

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/store"
)

// Platform is the name of this platform in addresses. A member's id serves as
// the chat for a direct message to them.
const Platform = "slack"

// callTimeout is how long a silent connection may hold up a small call.
const callTimeout = 20 * time.Second

// Config configures the adapter.
type Config struct {
	BotToken, AppToken string
	// APIURL replaces Slack's own server if it is set.
	APIURL string
	// Channels, if not empty, are the only channels in which Pipe listens.
	// Direct messages are always heard.
	Channels []string
	// IsCommand tells "/pipe status" from "/pipe why is it slow".
	IsCommand func(name string) bool
	// Redact finds secrets. A slash command that holds one is not shown to
	// the channel.
	Redact func(text string) string
	// DB remembers which threads Pipe takes part in.
	DB  *store.DB
	Log *slog.Logger
}

// Adapter implements chat.Adapter and chat.Paced.
type Adapter struct {
	config Config
	log    *slog.Logger
	client *http.Client
	api    *slack.Client
	// socket is about the app token's connection, and web about the bot token.
	socket, web chat.Trouble

	mu sync.Mutex
	// askers holds, for each channel, who last used the slash command there.
	askers map[string]string
}

// New returns an adapter. It contacts nobody.
func New(config Config) (*Adapter, error) {
	config.BotToken, config.AppToken = strings.TrimSpace(config.BotToken), strings.TrimSpace(config.AppToken)
	if strings.HasPrefix(config.BotToken, "xapp-") || strings.HasPrefix(config.AppToken, "xoxb-") {
		return nil, errors.New("the Slack tokens are swapped: slack.bot_token starts with xoxb- and slack.app_token with xapp-")
	}
	a := &Adapter{config: config, log: config.Log.With("platform", Platform), client: chat.NewHTTPClient(), askers: map[string]string{}}
	a.socket.Log, a.web.Log = a.log, a.log
	options := []slack.Option{slack.OptionHTTPClient(a.client), slack.OptionAppLevelToken(config.AppToken)}
	if config.APIURL != "" {
		options = append(options, slack.OptionAPIURL(strings.TrimRight(config.APIURL, "/")+"/"))
	}
	a.api = slack.New(config.BotToken, options...)
	return a, nil
}

// Platform returns "slack".
func (a *Adapter) Platform() string { return Platform }

// Health returns why the bot cannot hear or speak, or nil.
func (a *Adapter) Health() error { return errors.Join(a.web.Err(), a.socket.Err()) }

// Pace is about what Slack allows for posting and for updating.
func (a *Adapter) Pace(chat.Address) time.Duration { return 1200 * time.Millisecond }

func (a *Adapter) allows(channel string) bool {
	return len(a.config.Channels) == 0 || isDirect(channel) || slices.Contains(a.config.Channels, channel)
}

func isDirect(channel string) bool { return strings.HasPrefix(channel, "D") }

func isMember(id string) bool { return strings.HasPrefix(id, "U") || strings.HasPrefix(id, "W") }

// refusedWith reports whether Slack answered with one of the error codes.
func refusedWith(err error, codes ...string) bool {
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	return ok && slices.Contains(codes, refusal.Err)
}

func badToken(err error) bool {
	return refusedWith(err, "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type")
}

// explain turns the result of a call with the bot token into nil, a final
// error or a *chat.RetryError, and keeps Health current.
func (a *Adapter) explain(err error) error {
	limited, isLimited := errors.AsType[*slack.RateLimitedError](err)
	_, isRefusal := errors.AsType[slack.SlackErrorResponse](err)
	status, hasStatus := errors.AsType[slack.StatusCodeError](err)
	switch {
	case err == nil:
		a.web.Clear()
		return nil
	case isLimited:
		return &chat.RetryError{After: limited.RetryAfter, Err: err}
	case badToken(err):
		// Replies wait for a new token.
		a.web.Set(fmt.Errorf("Slack refuses the bot token (%w); reinstall the app, set slack.bot_token and restart Pipe", err), 0)
	case refusedWith(err, "missing_scope"):
		return fmt.Errorf("%w; give the Slack app the scopes in Pipe's manifest and reinstall it", err)
	case refusedWith(err, "ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"):
	case isRefusal, hasStatus && !status.Retryable():
		return err
	}
	return &chat.RetryError{Err: err}
}
