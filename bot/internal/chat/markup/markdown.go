package markup

import (
	"bufio"
	"fmt"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	gmhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// maxMarkdown bounds the parser's time and depth; longer text stays literal.
const maxMarkdown = 64 << 10

func parseMarkdown(source string) []Paragraph {
	if len(source) > maxMarkdown {
		return []Paragraph{{Spans: []Span{{Text: source}}}}
	}
	w := walker{source: []byte(source)}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser()
	for node := parser.Parse(text.NewReader(w.source)).FirstChild(); node != nil; node = node.NextSibling() {
		w.block(node, "")
		w.end()
	}
	return w.done
}

// walker flattens a Markdown tree, since chats cannot nest blocks.
type walker struct {
	source []byte
	open   Paragraph
	done   []Paragraph
}

func (w *walker) write(text string, style Style) {
	if last := len(w.open.Spans) - 1; last >= 0 && w.open.Spans[last].Style == style {
		w.open.Spans[last].Text += text
	} else if text != "" {
		w.open.Spans = append(w.open.Spans, Span{text, style})
	}
}

// line starts a new line, unless the paragraph is still empty.
func (w *walker) line(prefix string) {
	if len(w.open.Spans) > 0 {
		w.write("\n", 0)
	}
	w.write(prefix, 0)
}

func (w *walker) end() {
	if len(w.open.Spans) > 0 {
		w.done = append(w.done, w.open)
	}
	w.open = Paragraph{}
}

func (w *walker) preformatted(text, language string) {
	kind := w.open.Kind
	w.end()
	if len(language) > 20 || strings.ContainsFunc(language, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		language = ""
	}
	w.done = append(w.done, Paragraph{Preformatted, language, []Span{{Text: strings.TrimRight(text, "\n")}}})
	w.open.Kind = kind
}

func (w *walker) block(node ast.Node, indent string) {
	switch node := node.(type) {
	case *ast.Heading:
		w.inlines(node, Bold)
	case *ast.ThematicBreak:
		w.write("———", 0)
	case *ast.FencedCodeBlock:
		w.preformatted(string(node.Lines().Value(w.source)), string(node.Language(w.source)))
	case *ast.CodeBlock:
		w.preformatted(string(node.Lines().Value(w.source)), "")
	case *ast.HTMLBlock:
		raw := string(node.Lines().Value(w.source))
		if node.HasClosure() {
			raw += string(node.ClosureLine.Value(w.source))
		}
		w.write(strings.TrimRight(raw, "\n"), 0)
	case *east.Table:
		w.preformatted(w.table(node), "")
	case *ast.Blockquote:
		if len(w.open.Spans) == 0 {
			w.open.Kind = Quote
		}
		w.blocks(node, indent)
	case *ast.List:
		for i, item := 0, node.FirstChild(); item != nil; i, item = i+1, item.NextSibling() {
			marker := "• "
			if node.IsOrdered() {
				marker = fmt.Sprintf("%d. ", node.Start+i)
			}
			w.line(indent + marker)
			w.blocks(item, indent+"   ")
		}
	default:
		w.inlines(node, 0)
	}
}

func (w *walker) blocks(parent ast.Node, indent string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		ownLine := node.Kind() == ast.KindList || node.Kind() == ast.KindFencedCodeBlock || node.Kind() == ast.KindCodeBlock
		if node != parent.FirstChild() && !ownLine {
			w.line(indent)
		}
		w.block(node, indent)
	}
}

func (w *walker) inlines(parent ast.Node, style Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			if node.IsRaw() {
				w.write(string(node.Value(w.source)), style)
			} else {
				w.write(unescape(node.Value(w.source)), style)
			}
			if node.SoftLineBreak() || node.HardLineBreak() {
				w.write("\n", 0)
			}
		case *ast.String:
			w.write(string(node.Value), style)
		case *ast.RawHTML:
			w.write(string(node.Segments.Value(w.source)), style)
		case *ast.AutoLink:
			w.write(string(node.Label(w.source)), style)
		case *ast.CodeSpan:
			w.inlines(node, Mono)
		case *ast.Emphasis:
			w.inlines(node, style|[]Style{Italic, Bold}[node.Level-1])
		case *east.Strikethrough:
			w.inlines(node, style|Strike)
		case *ast.Link:
			w.link(node, unescape(node.Destination), style)
		case *ast.Image:
			w.link(node, unescape(node.Destination), style)
		default:
			w.inlines(node, style)
		}
	}
}

func (w *walker) link(label ast.Node, address string, style Style) {
	w.inlines(label, style)
	if address != "" && w.plain(label) != address {
		w.write(" ("+address+")", 0)
	}
}

func (w *walker) plain(parent ast.Node) string {
	inner := walker{source: w.source}
	inner.inlines(parent, 0)
	return inner.open.Text()
}

// table aligns the cells for a monospaced font.
func (w *walker) table(table *east.Table) string {
	const widestPadding = 60
	widths := make([]int, len(table.Alignments))
	var rows [][]string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			content := w.plain(cell)
			widths[len(cells)] = max(widths[len(cells)], min(widestPadding, utf8.RuneCountInString(content)))
			cells = append(cells, content)
		}
		rows = append(rows, cells)
	}
	lines := make([]string, len(rows))
	for i, cells := range rows {
		for column, content := range cells {
			cells[column] = fmt.Sprintf("%-*s", widths[column], content)
		}
		lines[i] = strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	return strings.Join(lines, "\n")
}

// unescape resolves backslashes and entities, which goldmark leaves to its
// HTML writer.
func unescape(source []byte) string {
	var out strings.Builder
	writer := bufio.NewWriterSize(&out, 64)
	gmhtml.DefaultWriter.Write(writer, source)
	_ = writer.Flush() // a Builder cannot fail
	return html.UnescapeString(out.String())
}
