package terminal

import (
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/markup"
)

func (s style) markdown(source string) string {
	var parts []string
	for _, p := range markup.Paragraphs([]chat.Block{chat.Markdown(source)}) {
		parts = append(parts, s.paragraph(p))
	}
	return strings.Join(parts, "\n\n")
}

func (s style) paragraph(p markup.Paragraph) string {
	var text string
	for _, span := range p.Spans {
		text += s.span(span)
	}
	switch {
	case p.Kind == markup.Quote:
		return indent(wrap(text, s.width-2), "> ")
	case p.Kind == markup.Prose:
		return wrap(text, s.width)
	case p.Language == "diff":
		text = s.diff(text)
	}
	if s.width == 0 {
		return text
	}
	return indent(text, "  ")
}

func (s style) span(span markup.Span) string {
	text := span.Text
	if !s.colour {
		// Without these marks the meaning would change.
		if span.Style&markup.Mono != 0 {
			text = "`" + text + "`"
		}
		if span.Style&markup.Strike != 0 {
			text = "~~" + text + "~~"
		}
	}
	for _, emphasis := range []struct {
		style markup.Style
		ink   ink
	}{{markup.Mono, cyan}, {markup.Bold, bold}, {markup.Italic, italic}, {markup.Strike, struck}} {
		if span.Style&emphasis.style != 0 {
			text = s.paint(emphasis.ink, text)
		}
	}
	return text
}

// wrap breaks lines between words, unless limit is too small to be of use. A
// list item's further lines start under its text.
func wrap(text string, limit int) string {
	if limit < 20 {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		hang, used := min(hanging(line), limit/2), 0
		for i, word := range strings.Split(line, " ") {
			size := columns(strings.TrimSuffix(word, "\n"))
			if used > hang && used+1+size > limit {
				out.WriteString("\n" + strings.Repeat(" ", hang))
				used = hang
			} else if i > 0 {
				out.WriteByte(' ')
				used++
			}
			out.WriteString(word)
			used += size
		}
	}
	return out.String()
}

// hanging is the width of a line's indentation and list marker.
func hanging(line string) int {
	text := strings.TrimLeft(line, " ")
	for _, marker := range []string{"• ", ". "} {
		if item, listed := strings.CutPrefix(strings.TrimLeft(text, "0123456789"), marker); listed {
			text = item
		}
	}
	return columns(line[:len(line)-len(text)])
}

func indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}
