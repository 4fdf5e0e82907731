// Package chat describes messages, cards and buttons without reference to a
// platform. Each subpackage adapts one platform.
package chat

import "strings"

// Address is a place where messages appear.
type Address struct {
	Platform string `json:"platform"`
	Chat     string `json:"chat"`
	Thread   string `json:"thread,omitempty"`
}

// Purpose lets an adapter present a message suitably.
type Purpose string

const (
	// Reply is an answer, and the default.
	Reply Purpose = ""
	// Progress is rewritten as work goes on. It may be cut to fit, and lost.
	Progress Purpose = "progress"
	// Card asks for approval. It is never split from its buttons or cut: if
	// it does not fit, its whole text goes along as a file.
	Card Purpose = "card"
	// Receipt records a change.
	Receipt Purpose = "receipt"
	// Alert is something Pipe says unasked.
	Alert Purpose = "alert"
)

// Message is something Pipe says. The outbox stores it as JSON.
type Message struct {
	Purpose Purpose  `json:"purpose,omitempty"`
	Blocks  []Block  `json:"blocks,omitempty"`
	Buttons []Button `json:"buttons,omitempty"`
	Files   []File   `json:"files,omitempty"`
}

// Format says how a block's text is shown. Only Markdown is read as markup.
type Format string

// The formats.
const (
	FormatText     Format = ""
	FormatHeading  Format = "heading"
	FormatMarkdown Format = "markdown"
	FormatCode     Format = "code"
	FormatDiff     Format = "diff"
)

// Block is a paragraph of a message.
type Block struct {
	Format Format `json:"format,omitempty"`
	Text   string `json:"text"`
}

// Text returns a literal paragraph.
func Text(text string) Block { return Block{FormatText, text} }

// Heading returns a literal, emphasised line.
func Heading(text string) Block { return Block{FormatHeading, text} }

// Markdown returns text to be rendered. Raw HTML and pictures in it stay text.
func Markdown(text string) Block { return Block{FormatMarkdown, text} }

// Code returns literal, monospaced text.
func Code(text string) Block { return Block{FormatCode, text} }

// Diff returns a unified diff.
func Diff(text string) Block { return Block{FormatDiff, text} }

// Say returns a reply of one literal paragraph.
func Say(text string) Message { return Message{Blocks: []Block{Text(text)}} }

// Plain returns the message's text without any rendering.
func (m Message) Plain() string {
	texts := make([]string, len(m.Blocks))
	for i, block := range m.Blocks {
		texts[i] = block.Text
	}
	return strings.Join(texts, "\n")
}

// Tone hints at a button's colour.
type Tone string

// The tones.
const (
	Neutral Tone = ""
	Primary Tone = "primary"
	Danger  Tone = "danger"
)

// Button is pressed to send its Data, an opaque id of at most 64 bytes, back.
type Button struct {
	Label string `json:"label"`
	Data  string `json:"data"`
	Tone  Tone   `json:"tone,omitempty"`
}

// File is a picture or document that Pipe sends.
type File struct {
	Name string `json:"name"`
	MIME string `json:"mime,omitempty"`
	Data []byte `json:"data"`
}
