package terminal

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/markup"
)

// ink is the codes that turn an attribute on and off again, leaving others alone.
type ink string

const (
	bold   ink = "1 22"
	dim    ink = "2 22"
	italic ink = "3 23"
	struck ink = "9 29"
	red    ink = "31 39"
	green  ink = "32 39"
	yellow ink = "33 39"
	cyan   ink = "36 39"
)

// style renders messages. Its own colours are the only escape sequences in what it returns.
type style struct {
	colour bool
	// width is zero where lines are neither wrapped nor indented.
	width int
}

func (s style) paint(with ink, text string) string {
	if !s.colour || text == "" {
		return text
	}
	on, off, _ := strings.Cut(string(with), " ")
	return "\x1b[" + on + "m" + text + "\x1b[" + off + "m"
}

func (s style) block(block chat.Block, in chat.Message) string {
	if block.Format == chat.FormatMarkdown {
		return s.markdown(block.Text)
	}
	text := strings.TrimRight(clean(block.Text), "\n")
	switch block.Format {
	case chat.FormatHeading:
		if in.Purpose == chat.Alert || in.Purpose == chat.Card && len(in.Buttons) > 0 {
			text = s.paint(yellow, text)
		}
		return s.paint(bold, text)
	case chat.FormatDiff:
		text = s.diff(text)
	case chat.FormatCode:
	default:
		return wrap(text, s.width)
	}
	if in.Purpose == chat.Card {
		// The bar keeps a command's lines from posing as the card's own.
		return indent(text, "│ ")
	}
	return text
}

func (s style) diff(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		for prefix, with := range map[string]ink{"+": green, "-": red, "@@": cyan} {
			if strings.HasPrefix(line, prefix) {
				lines[i] = s.paint(with, line)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// clean makes text unable to move the cursor, change the terminal's state or
// reorder itself. Colour codes are dropped, and other controls are spelled out.
func clean(text string) string {
	// A terminal can show tabs, and a script that reads the output may need them.
	fields := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\t")
	for i, field := range fields {
		fields[i] = markup.Printable(field)
	}
	return strings.Join(fields, "\t")
}

// columns is how wide one line of rendered text is.
func columns(text string) (n int) {
	for _, r := range markup.Printable(text) {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
