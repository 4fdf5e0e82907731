package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

func (s *session) runInteractive(ctx context.Context, e *editor, greeting string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	buffer := make([]byte, 4096)
	keys, ended := produce(ctx, func() (string, error) {
		n, err := e.in.Read(buffer)
		return string(buffer[:n]), err
	})

	plain := s.view.screen
	defer func() { s.view.screen = plain }()
	s.view.screen, s.view.style.width = e, e.resize()
	e.commands = func() []chat.MenuItem { return s.menu }
	if greeting != "" {
		e.print(s.view.style.markdown(greeting))
	}
	for {
		e.setPrompt(s.prompt())
		select {
		case ev, open := <-s.events:
			if !open {
				return errHungUp
			}
			s.receive(ev)
		case typed := <-keys:
			if err := s.typed(e, typed); errors.Is(err, errExit) {
				return nil
			} else if err != nil {
				return err
			}
		case <-resized:
			s.view.settle()
			s.view.style.width = e.resize()
		case err := <-ended:
			if errors.Is(err, io.EOF) {
				return nil
			}
			return fmt.Errorf("read the terminal: %w", err)
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *session) typed(e *editor, input string) error {
	for _, key := range e.keys.split(input) {
		if key == keyInterrupt {
			if err := s.interrupt(e); err != nil {
				return err
			}
			continue
		}
		if key == keyEnter || key == keyTab || key == keyClear {
			s.view.settle()
		}
		line, entered, err := e.press(key)
		if entered {
			err = s.submit(line)
			e.setPrompt(s.prompt())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) interrupt(e *editor) error {
	e.clearLine()
	if s.pending > 0 || s.state.Waiting {
		return s.send(request{Text: "/stop"})
	}
	s.view.note("Ctrl-D or /exit leaves.")
	return nil
}

func (s *session) prompt() string {
	st := s.view.style
	prompt := st.paint(cyan, "pipe>")
	switch {
	case s.pending > 0:
		prompt = st.paint(dim, "pipe…")
	case s.state.Waiting:
		prompt = st.paint(yellow, "yes/no>")
	}
	if s.state.Yolo {
		prompt = st.paint(red, "YOLO") + " " + prompt
	}
	return prompt + " "
}
