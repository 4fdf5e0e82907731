package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	maxAttempts = 4
	firstPause  = 500 * time.Millisecond
	// A longer delay is passed on to the person instead of being waited out.
	longestPause = 90 * time.Second
	quietPause   = 3 * time.Second
)

// Retry calls send until it succeeds or fails in a way that time cannot mend,
// at most four times, and never sooner than the provider asked.
func Retry(ctx context.Context, request Request, send func(context.Context, Request) (Response, error)) (Response, error) {
	for attempt := 1; ; attempt++ {
		response, err := send(ctx, request)
		failure, ok := errors.AsType[*Error](err)
		if !ok || attempt == maxAttempts || failure.After > longestPause {
			return response, err
		}
		switch failure.Kind {
		case StaleReplay:
			if !slices.ContainsFunc(request.Messages, func(m Message) bool { return m.Source != "" }) {
				return response, err
			}
			request.Messages = withoutRaw(request.Messages)
			continue
		case RateLimited, Unavailable, Unreachable, Garbled:
		default:
			return response, err
		}
		pause := failure.After
		if pause == 0 {
			pause = firstPause<<(attempt-1) + rand.N(firstPause/2)
		}
		if pause >= quietPause && request.Waiting != nil {
			request.Waiting(fmt.Sprintf("%s asked Pipe to wait; trying again in %s", failure.Provider, pause.Round(time.Second)))
		}
		select {
		case <-ctx.Done():
			return Response{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func withoutRaw(messages []Message) []Message {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Raw, messages[i].Source = nil, ""
	}
	return messages
}
