package outbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	attemptTimeout = 2 * time.Minute
	firstBackoff   = 100 * time.Millisecond
	maxBackoff     = 15 * time.Second
	maxRetryAfter  = time.Hour
)

// drain delivers a lane's items until none is left or the outbox closes.
func (o *Outbox) drain(id laneID, l *lane) {
	backoff := firstBackoff
	for {
		it := o.next(id, l)
		if it == nil {
			return
		}
		retry := o.deliver(l, it)
		o.settle(l, it, retry == nil)
		if retry == nil {
			backoff = firstBackoff
			continue
		}
		if backoff == firstBackoff {
			o.log.Warn("a message is delayed", "platform", id.platform, "chat", id.chat, "error", retry.Err)
		}
		if retry.After > 0 {
			l.slowDown()
		}
		if !chat.Sleep(o.waiting, max(backoff, min(retry.After, maxRetryAfter))) {
			return
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

// next marks the first item busy once it is due. It returns nil, having
// retired the lane, if there is none.
func (o *Outbox) next(id laneID, l *lane) *item {
	o.mu.Lock()
	defer o.mu.Unlock()
	for patient := true; patient && len(l.items) > 0 && l.hold() > 0; {
		hold := l.hold()
		o.mu.Unlock()
		patient = l.awaitChange(o.waiting, hold)
		o.mu.Lock()
	}
	if len(l.items) == 0 {
		delete(o.lanes, id)
		return nil
	}
	l.items[0].busy = true
	return l.items[0]
}

func (o *Outbox) settle(l *lane, it *item, finished bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	newer := l.replaceable(it.key, it.to)
	it.busy = false
	if !finished {
		if newer != nil {
			// Keep the place in the queue, but do not retry an outdated form.
			it.message, it.partsSent = newer.message, 0
			o.disk.save(o.sending, it)
		}
		return
	}
	l.items = slices.Delete(l.items, 0, 1)
	o.disk.remove(o.sending, it)
	close(it.done)
	if l.dropped > 0 {
		notice := chat.Say(fmt.Sprintf("%d messages were dropped because too many were waiting for this chat. /history shows what ran.", l.dropped))
		l.items = slices.Insert(l.items, 0, &item{to: it.to, message: notice, queued: time.Now(), done: make(chan struct{})})
		l.dropped = 0
	}
}

// deliver sends the parts that are still due. It returns nil once the item is
// finished with, which it also is when the platform refuses it for good.
func (o *Outbox) deliver(l *lane, it *item) *chat.RetryError {
	parts := l.adapter.Parts(it.message)
	for it.partsSent < len(parts) {
		if !l.awaitTurn(o.waiting) {
			return &chat.RetryError{Err: o.waiting.Err()}
		}
		err := o.sendPart(l.adapter, it, parts)
		if retry, ok := errors.AsType[*chat.RetryError](err); ok {
			return retry
		}
		if err != nil && o.sending.Err() != nil {
			return &chat.RetryError{Err: err}
		}
		if err != nil {
			o.reportRefusal(l, it, err)
			if it.message.Purpose == chat.Card {
				// Buttons must not arrive without all that they approve.
				return nil
			}
		}
		if it.partsSent++; it.partsSent < len(parts) {
			o.disk.advance(o.sending, it)
		}
	}
	return nil
}

// sendPart posts the next part, or edits the one that it replaces.
func (o *Outbox) sendPart(adapter chat.Adapter, it *item, parts []chat.Message) error {
	ctx, cancel := context.WithTimeout(o.sending, attemptTimeout)
	defer cancel()
	part := parts[it.partsSent]
	if it.key == "" {
		_, err := adapter.Send(ctx, it.to, part)
		return err
	}
	at := o.disk.place(ctx, it)
	if isFile(part) {
		sum := fmt.Sprintf("%x", sha256.Sum256(part.Files[0].Data))
		settledCard := it.message.Purpose == chat.Card && len(it.message.Buttons) == 0 && len(at.Files) > 0
		if settledCard || slices.Contains(at.Files, sum) {
			return nil
		}
		if _, err := adapter.Send(ctx, it.to, part); err != nil {
			return err
		}
		at.Files = append(at.Files, sum)
		o.disk.setPlace(ctx, it, at)
		return nil
	}
	n := len(slices.DeleteFunc(slices.Clone(parts[:it.partsSent]), isFile))
	if n < len(at.Texts) {
		err := adapter.Edit(ctx, it.to, at.Texts[n], part)
		if _, temporary := errors.AsType[*chat.RetryError](err); err == nil || temporary {
			return err
		}
		// Someone deleted the message, so the new form is posted instead.
	}
	id, err := adapter.Send(ctx, it.to, part)
	if err != nil {
		return err
	}
	at.Texts = append(at.Texts, make([]string, max(0, n+1-len(at.Texts)))...)
	at.Texts[n] = id
	o.disk.setPlace(ctx, it, at)
	return nil
}

func isFile(part chat.Message) bool { return len(part.Blocks) == 0 && len(part.Files) > 0 }

// reportRefusal tells the log and, with one attempt, the chat.
func (o *Outbox) reportRefusal(l *lane, it *item, cause error) {
	o.log.Warn("a message could not be delivered", "platform", it.to.Platform, "chat", it.to.Chat, "error", cause)
	if it.message.Purpose == chat.Progress {
		return
	}
	what := "Part of a message"
	if it.message.Purpose == chat.Card {
		what = "An approval card"
	}
	ctx, cancel := context.WithTimeout(o.sending, attemptTimeout)
	defer cancel()
	for _, part := range l.adapter.Parts(chat.Say(fmt.Sprintf("%s could not be delivered: %v", what, cause))) {
		_, _ = l.adapter.Send(ctx, it.to, part) // the log has the cause already
	}
}
