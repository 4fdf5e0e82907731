package telegram

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/markup"
)

const (
	maxText = 4096
	// maxSpans keeps a message near the hundred entities that Telegram shows.
	maxSpans      = 150
	buttonsPerRow = 3
)

// formatHTML marks the one block of a part, which is ready to send.
const formatHTML chat.Format = "telegram-html"

func layout() markup.Layout {
	return markup.Layout{Width: utf16.RuneLen, Message: maxText, Paragraph: maxText, Spans: maxSpans, Paragraphs: maxSpans, Pages: 8, Render: render}
}

// Parts renders a message and cuts it to Telegram's limits.
func (a *Adapter) Parts(message chat.Message) []chat.Message { return layout().Parts(message) }

func render(page []markup.Paragraph) []chat.Block {
	var out strings.Builder
	for i, p := range page {
		if i > 0 {
			out.WriteString("\n")
			// Code and quotes have margins of their own.
			if p.Kind == markup.Prose && page[i-1].Kind == markup.Prose {
				out.WriteString("\n")
			}
		}
		switch {
		case p.Kind == markup.Preformatted && p.Language != "":
			out.WriteString(`<pre><code class="language-` + p.Language + `">` + escape(p.Text()) + "</code></pre>")
		case p.Kind == markup.Preformatted:
			out.WriteString(tag("pre", escape(p.Text())))
		case p.Kind == markup.Quote:
			out.WriteString(tag("blockquote", renderSpans(p.Spans)))
		default:
			out.WriteString(renderSpans(p.Spans))
		}
	}
	return []chat.Block{{Format: formatHTML, Text: out.String()}}
}

// mentions finds what Telegram would turn into a notification for someone.
var mentions = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B@\w{3,}`) })

func renderSpans(spans []markup.Span) string {
	var out strings.Builder
	for _, span := range spans {
		text := escape(span.Text)
		if span.Style&markup.Mono != 0 {
			out.WriteString(tag("code", text))
			continue
		}
		if strings.Contains(text, "@") {
			text = mentions().ReplaceAllString(text, tag("code", "$0"))
		}
		if span.Style&markup.Strike != 0 {
			text = tag("s", text)
		}
		if span.Style&markup.Italic != 0 {
			text = tag("i", text)
		}
		if span.Style&markup.Bold != 0 {
			text = tag("b", text)
		}
		out.WriteString(text)
	}
	return out.String()
}

func tag(name, content string) string { return "<" + name + ">" + content + "</" + name + ">" }

func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

// keyboard is never nil, so an edit without buttons removes the old ones.
func keyboard(buttons []chat.Button) *models.InlineKeyboardMarkup {
	const rowWidth = 32
	rows := [][]models.InlineKeyboardButton{}
	width := 0
	for _, button := range buttons {
		if width += length(button.Label); len(rows) == 0 || width > rowWidth || len(rows[len(rows)-1]) == buttonsPerRow {
			rows, width = append(rows, nil), length(button.Label)
		}
		key := models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data}
		if button.Tone == chat.Primary || button.Tone == chat.Danger {
			key.Style = string(button.Tone)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], key)
	}
	return &models.InlineKeyboardMarkup{InlineKeyboard: rows}
}
