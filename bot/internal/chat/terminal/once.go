package terminal

import (
	"bufio"
	"context"
	"io"
	"strings"
)

// runOnce sends one line and, if that brings a card, one answer. Anything but
// a yes denies.
func (s *session) runOnce(ctx context.Context, line string, in io.Reader) error {
	if err := s.exchange(ctx, line); err != nil || !s.state.Waiting {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reader := bufio.NewReader(io.LimitReader(in, maxLine))
	lines, ended := produce(ctx, func() (string, error) {
		text, err := reader.ReadString('\n')
		if text != "" {
			err = nil
		}
		return text, err
	})
	answer := "no"
	select {
	case typed := <-lines:
		if typed = strings.ToLower(strings.TrimSpace(typed)); typed == "y" || typed == "yes" {
			answer = "yes"
		}
	case <-ended: //nolint:errcheck // input that ends, for any reason, means no
	case <-ctx.Done():
	}
	return s.exchange(ctx, answer)
}

// exchange sends a line and shows what follows until it has been dealt with.
func (s *session) exchange(ctx context.Context, line string) error {
	err := s.submit(line)
	for err == nil && s.pending > 0 {
		select {
		case e, open := <-s.events:
			if !open {
				return errHungUp
			}
			s.receive(e)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}
