package web

import (
	"net/http"
	"slices"

	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/chat/markup"
)

// shown is a message as the page draws it.
type shown struct {
	Mine       bool          `json:"mine,omitempty"`
	Purpose    chat.Purpose  `json:"purpose,omitempty"`
	Paragraphs []paragraph   `json:"paragraphs,omitempty"`
	Buttons    []chat.Button `json:"buttons,omitempty"`
	Files      []shownFile   `json:"files,omitempty"`
}

type paragraph struct {
	// Kind is heading, quote, code, diff, or empty for prose.
	Kind  string `json:"kind,omitempty"`
	Spans []span `json:"spans"`
}

type span struct {
	Text  string       `json:"text"`
	Style markup.Style `json:"style,omitempty"`
}

type shownFile struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	// Picture is the type of a file that the page may draw.
	Picture string `json:"picture,omitempty"`
	// Data is set only in a view, which is not stored.
	Data []byte `json:"data,omitempty"`
}

func show(message chat.Message) shown {
	out := shown{Purpose: message.Purpose, Buttons: message.Buttons}
	for _, block := range message.Blocks {
		for _, p := range markup.Paragraphs([]chat.Block{block}) {
			drawn := paragraph{Kind: kindOf(block, p)}
			for _, s := range p.Spans {
				drawn.Spans = append(drawn.Spans, span(s))
			}
			out.Paragraphs = append(out.Paragraphs, drawn)
		}
	}
	for _, file := range message.Files {
		out.Files = append(out.Files, shownFile{Name: chat.Visible(file.Name), Size: len(file.Data), Picture: pictureType(file.Data)})
	}
	return out
}

func kindOf(block chat.Block, p markup.Paragraph) string {
	switch {
	case block.Format == chat.FormatHeading:
		return "heading"
	case p.Language == "diff":
		return "diff"
	case p.Kind == markup.Preformatted:
		return "code"
	case p.Kind == markup.Quote:
		return "quote"
	default:
		return ""
	}
}

// pictureType goes by content, and admits only formats that cannot hold a script.
func pictureType(data []byte) string {
	if found := http.DetectContentType(data); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, found) {
		return found
	}
	return ""
}
