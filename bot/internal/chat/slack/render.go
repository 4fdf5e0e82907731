package slack

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/slack-go/slack"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/markup"
)

const (
	maxSection = 3000
	maxLabel   = 75
	maxButtons = 25
	// maxTotal, with the notification text, stays under the size at which
	// Slack has been seen to answer msg_blocks_too_long.
	maxTotal = 8000
)

// formatMrkdwn marks a block of a part that is escaped and marked up already.
// Every other block is sent as plain_text.
const formatMrkdwn chat.Format = "slack-mrkdwn"

func layout() markup.Layout {
	const roomForMarks = 400
	return markup.Layout{Width: escapedWidth, Message: maxTotal, Paragraph: maxSection - roomForMarks, Spans: 200, Paragraphs: 45, Pages: 1, Render: render}
}

// Parts renders a message. What does not fit one goes along as a file.
func (a *Adapter) Parts(message chat.Message) []chat.Message { return layout().Parts(message) }

func escapedWidth(r rune) int {
	if r == '&' || r == '<' || r == '>' {
		return len("&amp;")
	}
	return utf16.RuneLen(r)
}

// escape keeps text from becoming a mention or a disguised link.
func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

// render gives each paragraph a section. mrkdwn has no way to escape its own
// marks, so a paragraph that Slack would misread goes unstyled as plain_text.
func render(page []markup.Paragraph) []chat.Block {
	var blocks []chat.Block
	for _, p := range page {
		if text, ok := mrkdwn(p); ok && len(utf16.Encode([]rune(text))) <= maxSection {
			blocks = append(blocks, chat.Block{Format: formatMrkdwn, Text: text})
		} else {
			blocks = append(blocks, chat.Text(p.Text()))
		}
	}
	return blocks
}

// hazards finds marks that could open or close a style, and emoji codes.
var hazards = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`|\\*|~.*~|(^|[^\\pL\\d])_|_($|[^\\pL\\d])|:[a-z+-][\\w+-]*:|:\\d{3,}:|(^|\n)>")
})

func mrkdwn(p markup.Paragraph) (string, bool) {
	if p.Kind == markup.Preformatted {
		return "```\n" + escape(p.Text()) + "\n```", !strings.Contains(p.Text(), "```")
	}
	var out strings.Builder
	for i, span := range p.Spans {
		if span.Style&markup.Mono != 0 && strings.ContainsAny(span.Text, "`\n") || span.Style&markup.Mono == 0 && hazards().MatchString(span.Text) {
			return "", false
		}
		if touchesWord(p.Spans, i) {
			span.Style &= markup.Mono
		}
		for line := range strings.Lines(span.Text) {
			out.WriteString(mark(line, span.Style))
		}
	}
	if p.Kind == markup.Quote {
		return "> " + strings.ReplaceAll(out.String(), "\n", "\n> "), true
	}
	return out.String(), true
}

// touchesWord reports whether a span begins or ends inside a word, where Slack
// shows marks as they are.
func touchesWord(spans []markup.Span, i int) bool {
	joined := func(left, right string) bool {
		before, _ := utf8.DecodeLastRuneInString(left)
		after, _ := utf8.DecodeRuneInString(right)
		return unicode.In(before, unicode.L, unicode.N) && unicode.In(after, unicode.L, unicode.N)
	}
	return i > 0 && joined(spans[i-1].Text, spans[i].Text) || i+1 < len(spans) && joined(spans[i].Text, spans[i+1].Text)
}

// mark styles one line. The marks must hug the words.
func mark(line string, style markup.Style) string {
	words := strings.TrimSpace(line)
	marked := escape(words)
	for _, m := range []struct {
		style markup.Style
		mark  string
	}{{markup.Mono, "`"}, {markup.Strike, "~"}, {markup.Italic, "_"}, {markup.Bold, "*"}} {
		if style&m.style != 0 && words != "" {
			marked = m.mark + marked + m.mark
		}
	}
	return strings.Replace(line, words, marked, 1)
}

// content returns the options that carry a part. Unfurling is off because it
// makes Slack fetch an address, which could carry data out.
func content(part chat.Message, lead ...slack.Block) []slack.MsgOption {
	blocks := lead
	var notification []string
	for _, block := range part.Blocks {
		text := slack.NewTextBlockObject(slack.MarkdownType, block.Text, false, true)
		if block.Format != formatMrkdwn {
			text = slack.NewTextBlockObject(slack.PlainTextType, block.Text, false, false)
			block.Text = escape(block.Text)
		}
		blocks = append(blocks, slack.NewSectionBlock(text, nil, nil))
		notification = append(notification, block.Text)
	}
	if len(part.Buttons) > 0 {
		blocks = append(blocks, buttons(part.Buttons))
	}
	return []slack.MsgOption{
		slack.MsgOptionText(layout().Head(strings.Join(notification, "\n"), maxSection), false),
		slack.MsgOptionBlocks(blocks...),
		slack.MsgOptionParse(false),
		slack.MsgOptionDisableLinkUnfurl(),
		slack.MsgOptionDisableMediaUnfurl(),
	}
}

func buttons(all []chat.Button) slack.Block {
	var elements []slack.BlockElement
	for i, button := range all[:min(len(all), maxButtons)] {
		label := slack.NewTextBlockObject(slack.PlainTextType, layout().Head(button.Label, maxLabel), false, false)
		elements = append(elements, slack.NewButtonBlockElement(fmt.Sprint("button-", i), button.Data, label).WithStyle(slack.Style(button.Tone)))
	}
	return slack.NewActionBlock("buttons", elements...)
}
