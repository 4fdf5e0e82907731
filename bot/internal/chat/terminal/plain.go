package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

// runPlain sends one line at a time, each once the one before has been answered.
func (s *session) runPlain(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, maxLine)
	lines, ended := produce(ctx, func() (string, error) {
		if !scanner.Scan() {
			return "", cmp.Or(scanner.Err(), io.EOF)
		}
		return strings.TrimPrefix(scanner.Text(), "\ufeff"), nil
	})
	for {
		lines, ended := lines, ended
		if s.pending > 0 {
			lines, ended = nil, nil
		}
		var err error
		select {
		case e, open := <-s.events:
			if !open {
				return errHungUp
			}
			s.receive(e)
		case line := <-lines:
			err = s.submit(line)
		case err = <-ended:
		case <-ctx.Done():
			if s.pending > 0 {
				return s.send(request{Text: "/stop"})
			}
			return nil
		}
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, errExit):
			return nil
		case errors.Is(err, bufio.ErrTooLong):
			return errors.New("a line of the input is over 1 MiB; save it and send it with /file PATH")
		case err != nil:
			return err
		}
	}
}

// plainScreen only ever adds lines.
type plainScreen struct{ out, progress io.Writer }

func (p plainScreen) print(text string) { fmt.Fprintln(p.out, text) }

func (p plainScreen) showProgress(lines []string) (lasting bool) {
	if p.progress != nil && len(lines) > 0 {
		fmt.Fprintln(p.progress, strings.Join(lines, "\n"))
	}
	return true
}

func (p plainScreen) keepProgress() {}
