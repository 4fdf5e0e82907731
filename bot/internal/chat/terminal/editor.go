package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	// editorLimit is the length at which term.Terminal starts to drop keys.
	editorLimit = 4096
	inlinePaste = 500
	pasteLabel  = "[paste "
)

var errNoKeys = errors.New("no keys are waiting")

// editor is the screen with a line being edited at the bottom and, above that,
// progress that is rewritten in place. It hands term.Terminal one key at a
// time, so that keys and messages never race for the cursor.
type editor struct {
	in, out  *os.File
	restore  func()
	terminal *term.Terminal
	keys     keySplitter
	queued   keyQueue
	commands func() []chat.MenuItem

	prompt string
	height int
	// liveLines counts the lines of progress above the prompt.
	liveLines int
	// pastes alternates the labels in the line with the texts that they stand for.
	pastes []string
}

type keyQueue struct{ strings.Reader }

func (q *keyQueue) Read(p []byte) (int, error) {
	if n, _ := q.Reader.Read(p); n > 0 {
		return n, nil
	}
	return 0, errNoKeys
}

func openEditor(in, out *os.File, history term.History) (*editor, error) {
	saved, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, fmt.Errorf("prepare the terminal: %w", err)
	}
	e := newEditor(out, history)
	e.in, e.restore = in, func() { _ = term.Restore(int(in.Fd()), saved) }
	e.terminal.SetBracketedPasteMode(true)
	return e, nil
}

func newEditor(out *os.File, history term.History) *editor {
	e := &editor{out: out}
	e.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&e.queued, out}, "")
	e.terminal.History = history
	e.terminal.AutoCompleteCallback = e.complete
	return e
}

func (e *editor) close() {
	e.terminal.SetBracketedPasteMode(false)
	fmt.Fprint(e.out, "\r\x1b[K")
	e.restore()
}

func (e *editor) resize() (width int) {
	width, height, err := term.GetSize(int(e.out.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	e.height = height
	_ = e.terminal.SetSize(width, height) // A dead terminal also ends the input.
	return width
}

func (e *editor) setPrompt(prompt string) {
	if prompt != e.prompt {
		e.prompt = prompt
		e.terminal.SetPrompt(prompt)
		e.write("")
	}
	_, _ = e.feed("") // Draws the prompt if there is none.
}

// press applies a key, and returns the line if the key entered it.
func (e *editor) press(key string) (line string, entered bool, err error) {
	if text, pasted := strings.CutPrefix(key, pasteStart); pasted {
		key = e.paste(text)
	}
	switch line, err = e.feed(key); {
	case errors.Is(err, errNoKeys):
		return "", false, nil
	case err != nil:
		return "", false, errExit
	case utf8.RuneCountInString(line) >= editorLimit:
		e.print("That line was too long to edit and was not sent. Paste it, or use /file PATH.")
		line = ""
	}
	line, e.pastes = strings.NewReplacer(e.pastes...).Replace(line), nil
	return line, true, nil
}

func (e *editor) feed(keys string) (string, error) {
	e.queued.Reset(keys)
	return e.terminal.ReadLine()
}

func (e *editor) clearLine() {
	_, _ = e.feed("\x05\x15") // End, then erase to the start.
	e.pastes = nil
}

// paste returns what to type for pasted text: itself if it is one short line,
// or else a label. A paste never sends itself.
func (e *editor) paste(text string) string {
	text = strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	switch {
	case len(text) > maxLine:
		e.write("That paste is over 1 MiB. Save it and send it with /file PATH.\n")
		return ""
	case len(text) <= inlinePaste && text == clean(text) && !strings.ContainsAny(text, "\n\t\uFFFD"):
		return text
	}
	label := fmt.Sprintf("%s%d: %d lines, %d bytes]", pasteLabel, len(e.pastes)/2+1, strings.Count(text, "\n")+1, len(text))
	e.pastes = append(e.pastes, label, text)
	return label
}

// write puts text above the prompt, and makes any progress there permanent.
func (e *editor) write(text string) {
	if text != "" {
		e.liveLines = 0
	}
	_, _ = e.terminal.Write([]byte("\x1b[J" + text)) // A dead terminal also ends the input.
}

func (e *editor) print(text string) { e.write(text + "\n\n") }

func (e *editor) showProgress(lines []string) (lasting bool) {
	lines = lines[max(len(lines)-max(e.height-4, 1), 0):]
	var text strings.Builder
	if e.liveLines > 0 {
		fmt.Fprintf(&text, "\x1b[%dA\x1b[J", e.liveLines)
	}
	for _, line := range lines {
		// With wrapping off, each takes one row, however wide its characters.
		text.WriteString("\x1b[?7l" + line + "\x1b[?7h\n")
	}
	e.write(text.String())
	e.liveLines = len(lines)
	return false
}

func (e *editor) keepProgress() { e.liveLines = 0 }
