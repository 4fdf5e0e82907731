package setup

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Prompter asks questions. At the end of its input every answer is the default.
type Prompter struct {
	out   io.Writer
	lines *bufio.Reader
	// terminal is nil unless the input is one.
	terminal *os.File
}

// NewPrompter returns a prompter that reads answers from in.
func NewPrompter(in io.Reader, out io.Writer) *Prompter {
	p := &Prompter{out: out, lines: bufio.NewReader(in)}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

// Agrees asks a question whose default is no.
func (p *Prompter) Agrees(ctx context.Context, question string) bool {
	answer := strings.ToLower(p.ask(ctx, question+" [y/N]", ""))
	return answer == "y" || answer == "yes"
}

func (p *Prompter) ask(ctx context.Context, question, usual string) string {
	if usual != "" {
		question += " [" + usual + "]"
	}
	return cmp.Or(p.read(ctx, question, func() string {
		line, _ := p.lines.ReadString('\n')
		return line
	}), usual)
}

// AskSecret asks a question, and does not echo the answer on a terminal.
func (p *Prompter) AskSecret(ctx context.Context, question string) string {
	if p.terminal == nil {
		return p.ask(ctx, question, "")
	}
	fd := int(p.terminal.Fd())
	if state, err := term.GetState(fd); err == nil {
		defer func() { _ = term.Restore(fd, state) }() // An interrupt leaves the read unfinished.
	}
	defer fmt.Fprintln(p.out)
	return p.read(ctx, question, func() string {
		secret, _ := term.ReadPassword(fd)
		return string(secret)
	})
}

func (p *Prompter) read(ctx context.Context, question string, line func() string) string {
	if ctx.Err() != nil {
		return ""
	}
	fmt.Fprint(p.out, question, " ")
	answers := make(chan string, 1)
	// A read of the terminal cannot be cancelled; it ends with the process.
	go func() { answers <- strings.TrimSpace(line()) }()
	select {
	case answer := <-answers:
		if p.terminal == nil {
			fmt.Fprintln(p.out)
		}
		return answer
	case <-ctx.Done():
		return ""
	}
}
