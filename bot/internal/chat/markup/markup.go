// Package markup lays messages out for platforms that limit their size. It
// reduces blocks to paragraphs of literal, styled text and cuts those, so an
// adapter only has to escape text and wrap it, and no cut can break markup.
package markup

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

// Style is a set of emphases.
type Style uint8

// The emphases.
const (
	Bold Style = 1 << iota
	Italic
	Strike
	Mono
)

// Span is literal text in one style.
type Span struct {
	Text  string
	Style Style
}

// Kind is how a paragraph is set.
type Kind uint8

// The kinds of paragraph.
const (
	Prose Kind = iota
	Quote
	Preformatted
)

// Paragraph is a run of spans.
type Paragraph struct {
	Kind Kind
	// Language, for preformatted text, holds only letters and digits.
	Language string
	Spans    []Span
}

// Text returns the paragraph without styles.
func (p Paragraph) Text() string {
	var text strings.Builder
	for _, span := range p.Spans {
		text.WriteString(span.Text)
	}
	return text.String()
}

func (p Paragraph) blank() bool { return strings.TrimSpace(p.Text()) == "" }

// Paragraphs renders blocks. Links show their address, so none can pose as another.
func Paragraphs(blocks []chat.Block) []Paragraph {
	var all []Paragraph
	for _, block := range blocks {
		p := Paragraph{Spans: []Span{{Text: strings.TrimRight(block.Text, "\n")}}}
		switch block.Format {
		case chat.FormatMarkdown:
			all = append(all, parseMarkdown(strings.ToValidUTF8(block.Text, "\ufffd"))...)
			continue
		case chat.FormatHeading:
			p.Spans[0].Style = Bold
		case chat.FormatCode:
			p.Kind = Preformatted
		case chat.FormatDiff:
			p.Kind, p.Language = Preformatted, "diff"
		}
		all = append(all, p)
	}
	var shown []Paragraph
	for _, p := range all {
		for i := range p.Spans {
			p.Spans[i].Text = Printable(p.Spans[i].Text)
		}
		if !p.blank() {
			shown = append(shown, p)
		}
	}
	return shown
}

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// Printable drops colour codes, expands tabs and spells out characters that
// could reorder or hide text. Unlike chat.Visible it spares emoji and joiners.
func Printable(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCodes().ReplaceAllString(text, "")
	}
	var out strings.Builder
	column := 0
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		column++
		switch {
		case r == '\n':
			column = 0
			out.WriteRune(r)
		case r == '\t':
			pad := (4 - column%4) % 4
			column += pad
			out.WriteString("    "[:pad+1])
		case unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			out.WriteString(chat.Visible(string(r)))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
