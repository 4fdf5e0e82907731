package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	// gatherDelay is how long the next piece of an album or a paste may take.
	gatherDelay  = 800 * time.Millisecond
	gatherRounds = 10
	maxBatchSize = 16 << 20
)

// receiver is the HTTP client of the library's polling loop, which keeps the
// offset and backs off. That loop confirms an update as soon as its handler
// starts, and shows handlers no batches. So updates are handled here, before
// the loop sees the response: whatever it confirms, the handler already has.
type receiver struct {
	*Adapter
	handler chat.Handler
	menus   chan menuScope

	// Only the polling goroutine uses these.
	me     *models.User
	failed bool
}

// Do makes one poll.
func (r *receiver) Do(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if err := r.identify(ctx); err != nil {
		return nil, err
	}
	body, updates, err := r.poll(request)
	if err != nil {
		return nil, err
	}
	// A poll with the same offset confirms nothing and brings the same updates
	// again, with any that have arrived since.
	for range gatherRounds {
		if !r.mayContinue(updates) || !chat.Sleep(ctx, gatherDelay) {
			break
		}
		had := len(updates)
		if body, updates, err = r.poll(request); err != nil {
			return nil, err
		}
		if len(updates) <= had {
			break
		}
	}
	r.receive(ctx, updates)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// identify learns the bot's name. After a failure it also shows at once that
// Telegram is back, which a long poll would not.
func (r *receiver) identify(ctx context.Context) error {
	if r.me != nil && !r.failed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, textTimeout)
	defer cancel()
	me, err := r.api.GetMe(ctx)
	if err != nil {
		return err
	}
	if r.me == nil {
		r.log.Info("connected", "bot", "@"+me.Username)
	}
	r.me, r.failed = me, false
	r.trouble.Clear()
	return nil
}

// poll returns the response for the library, which judges failures and
// reports updates that cannot be decoded, along with those that can.
func (r *receiver) poll(request *http.Request) ([]byte, []*models.Update, error) {
	ctx, cancel := context.WithTimeout(request.Context(), pollTime+15*time.Second)
	defer cancel()
	attempt := request.Clone(ctx)
	var err error
	if attempt.Body, err = request.GetBody(); err != nil {
		return nil, nil, err
	}
	response, err := r.client.Do(attempt)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBatchSize))
	if err != nil {
		return nil, nil, err
	}
	var batch struct {
		OK     bool
		Result []json.RawMessage
	}
	if json.Unmarshal(body, &batch) != nil || !batch.OK {
		return body, nil, nil
	}
	r.trouble.Clear()
	var updates []*models.Update
	for _, raw := range batch.Result {
		if update := new(models.Update); json.Unmarshal(raw, update) == nil {
			updates = append(updates, update)
		}
	}
	return body, updates, nil
}

func (r *receiver) pollFailed(ctx context.Context, err error) {
	_, throttled := errors.AsType[*bot.TooManyRequestsError](err)
	switch {
	case ctx.Err() != nil, throttled:
		return
	case strings.HasPrefix(err.Error(), "error decode update"):
		// The rest of this error is the person's message.
		r.log.Warn("skipped an update that could not be decoded")
		return
	case errors.Is(err, bot.ErrorUnauthorized), errors.Is(err, bot.ErrorNotFound):
		r.trouble.Set(errors.New("Telegram refuses the bot token; get a new one from @BotFather, set telegram.token and restart Pipe"), 0)
	case errors.Is(err, bot.ErrorConflict) && strings.Contains(err.Error(), "webhook"):
		r.removeWebhook(ctx)
	case errors.Is(err, bot.ErrorConflict):
		r.trouble.Set(errors.New("another program is polling Telegram with this bot token (409 Conflict) and takes some of the messages; stop the second instance, or revoke the token at @BotFather"), conflictLinger)
	default:
		r.trouble.Set(fmt.Errorf("Telegram cannot be reached and Pipe keeps trying; check the network and telegram.api_url (%w)", r.explain(err)), 0)
	}
	r.failed = true
}

func (r *receiver) removeWebhook(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := r.api.DeleteWebhook(ctx, &bot.DeleteWebhookParams{}); err != nil {
		r.trouble.Set(fmt.Errorf("a webhook takes this bot's messages and could not be removed; delete it, or use another token (%w)", r.explain(err)), conflictLinger)
		return
	}
	r.log.Warn("removed a webhook that was taking this bot's messages")
}
