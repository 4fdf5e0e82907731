package markup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
)

const (
	// separatorWidth is reserved between paragraphs.
	separatorWidth = 2
	// maxShortened is how many paragraphs a shortened message keeps.
	maxShortened = 24
)

// Layout describes what a platform takes in one message.
type Layout struct {
	// Width is what a character counts towards the limits.
	Width func(rune) int
	// Message and Paragraph limit the width of each.
	Message, Paragraph int
	// Spans and Paragraphs limit how many of each a message holds.
	Spans, Paragraphs int
	// Pages is how many messages a reply may fill before it becomes a file.
	Pages int
	// Render turns one message's paragraphs into the blocks that the
	// adapter's Send expects.
	Render func([]Paragraph) []chat.Block
}

// Parts implements chat.Adapter's. A part holds either text or one file.
func (l Layout) Parts(message chat.Message) []chat.Message {
	all := Paragraphs(message.Blocks)
	if len(all) == 0 && len(message.Buttons) > 0 {
		all = []Paragraph{{Spans: []Span{{Text: "Choose:"}}}}
	}
	pages, files := l.paginate(all), slices.Clone(message.Files)
	whole := func(name string) {
		files = append(files, chat.File{Name: name, MIME: "text/plain", Data: []byte(message.Plain() + "\n")})
		note := fmt.Sprintf("Too long to show in full. The whole text is in %s.", name)
		pages = [][]Paragraph{l.shorten(append(all, Paragraph{Spans: []Span{{note, Bold}}}))}
	}
	switch {
	case len(pages) > 1 && message.Purpose == chat.Progress:
		pages = [][]Paragraph{l.shorten(all)}
	case len(pages) > 1 && message.Purpose == chat.Card:
		whole("approval.txt")
	case len(pages) > l.Pages:
		whole("message.txt")
	}

	var texts, uploads []chat.Message
	for _, page := range pages {
		texts = append(texts, chat.Message{Purpose: message.Purpose, Blocks: l.Render(page)})
	}
	for _, file := range files {
		if len(file.Data) == 0 {
			// No platform takes an empty file.
			file.Data = []byte("\n")
		}
		uploads = append(uploads, chat.Message{Purpose: message.Purpose, Files: []chat.File{file}})
	}
	if len(message.Buttons) == 0 {
		return append(texts, uploads...)
	}
	last := texts[len(texts)-1]
	last.Buttons = message.Buttons
	return slices.Concat(texts[:len(texts)-1], uploads, []chat.Message{last})
}

// Measure returns the width of text.
func (l Layout) Measure(text string) int {
	width := 0
	for _, r := range text {
		width += l.Width(r)
	}
	return width
}

// paginate fills messages with paragraphs. It stops once there are too many.
func (l Layout) paginate(all []Paragraph) [][]Paragraph {
	var pages [][]Paragraph
	room, spans := 0, 0
	for _, rest := range all {
		for len(rest.Spans) > 0 && len(pages) <= l.Pages {
			// A paragraph that has to be cut anyway begins on this page if
			// there is fair room, so a heading stays with what follows.
			width, mustCut := l.Paragraph, l.Measure(rest.Text()) > l.Paragraph
			if mustCut && room > l.Paragraph/4 {
				width = min(width, room)
			}
			var piece Paragraph
			piece, rest = l.cut(rest, width)
			if piece.blank() {
				continue
			}
			width = l.Measure(piece.Text())
			if width > room || len(piece.Spans) > spans || len(pages[len(pages)-1]) == l.Paragraphs {
				pages, room, spans = append(pages, nil), l.Message, l.Spans
			}
			pages[len(pages)-1] = append(pages[len(pages)-1], piece)
			room, spans = room-width-separatorWidth, spans-len(piece.Spans)
		}
	}
	return pages
}

// cut takes as much of a paragraph as fits the width and the limit on spans.
func (l Layout) cut(p Paragraph, width int) (head, rest Paragraph) {
	head, rest = p, p
	head.Spans = nil
	for i, span := range p.Spans {
		fits := l.Head(span.Text, width)
		if i == l.Spans || i > 0 && len(fits) < len(span.Text) && width < l.Paragraph/4 {
			rest.Spans = p.Spans[i:]
			return head, rest
		}
		if len(fits) < len(span.Text) {
			head.Spans = append(head.Spans, Span{strings.TrimSuffix(fits, "\n"), span.Style})
			rest.Spans = append([]Span{{span.Text[len(fits):], span.Style}}, p.Spans[i+1:]...)
			return head, rest
		}
		head.Spans = append(head.Spans, span)
		width -= l.Measure(span.Text)
	}
	rest.Spans = nil
	return head, rest
}

// shorten makes paragraphs fit one message. Short ones stay whole, and the
// long ones share what is left, each losing its middle and saying so.
func (l Layout) shorten(all []Paragraph) []Paragraph {
	if over := len(all) - maxShortened; over > 1 {
		gap := Paragraph{Spans: []Span{{fmt.Sprintf("[… %d paragraphs left out …]", over), Italic}}}
		all = slices.Concat(all[:maxShortened/2], []Paragraph{gap}, all[len(all)-maxShortened/2:])
	}
	widths := make([]int, len(all))
	for i, p := range all {
		widths[i] = l.Measure(p.Text())
	}
	share, room := l.Paragraph, l.Message-len(all)*separatorWidth
	for i, width := range slices.Sorted(slices.Values(widths)) {
		if fair := room / (len(all) - i); width > fair {
			share = min(share, fair)
			break
		}
		room -= width
	}
	page := slices.Clone(all)
	for i, p := range page {
		if widths[i] > share {
			page[i].Spans = []Span{{Text: l.elide(p.Text(), share)}}
		} else if len(p.Spans) > l.Spans/len(page) {
			page[i].Spans = []Span{{Text: p.Text()}}
		}
	}
	return page
}

func (l Layout) elide(text string, width int) string {
	const noteWidth = 40
	width -= noteWidth
	head := l.Head(text, width*2/3)
	tail := l.tail(text[len(head):], width/3)
	omitted := len([]rune(text[len(head) : len(text)-len(tail)]))
	return fmt.Sprintf("%s\n[… %d characters left out …]\n%s", strings.TrimSuffix(head, "\n"), omitted, tail)
}
