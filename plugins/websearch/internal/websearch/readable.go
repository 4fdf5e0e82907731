package websearch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"codeberg.org/readeck/go-readability/v2"
	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/pipe-chatops/pipe/sdk"
)

// maxHTML keeps a page's trees, of which extraction makes several, within the plugin's memory.
const maxHTML = 2 << 20

// readable returns the text of a response: Markdown for HTML, and other text as it is.
func readable(response *sdk.Response) (string, error) {
	if err := checkStatus(response); err != nil {
		return "", err
	}
	contentType := cmp.Or(response.Header.Get("Content-Type"), http.DetectContentType(response.Body))
	kind, _, _ := mime.ParseMediaType(contentType)
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if !isHTML && !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(http.DetectContentType(response.Body), "text/") {
		return "", fmt.Errorf("it is %s, and only text can be read", line(kind, 60))
	}
	text := toUTF8(response.Body, contentType)
	if isHTML {
		page := text[:min(len(text), maxHTML)]
		markdown, err := fromHTML(page, response.URL)
		if err != nil {
			return "", fmt.Errorf("its HTML is unusable: %w", err)
		}
		if len(page) < len(text) && markdown != "" {
			markdown += fmt.Sprintf("\n\n[The page goes on beyond the %d MiB of HTML that can be read.]", maxHTML>>20)
		}
		text = markdown
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it has no text; it may need a browser's scripts to show any")
	}
	return text, nil
}

func toUTF8(body []byte, contentType string) string {
	// A guess rests on the first kilobyte, which is often plain ASCII.
	if encoding, _, certain := charset.DetermineEncoding(body, contentType); certain || !utf8.Valid(body) {
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	return string(bytes.ToValidUTF8(body, []byte("\uFFFD")))
}

func fromHTML(source, address string) (string, error) {
	page, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	title := line(textOf(find(page, "title")), 200)
	remove(page, `script, style, noscript, template, svg, img, iframe, nav, [hidden], [style*="display:none"], [style*="display: none"]`)
	// Markdown's plain converter runs a table's cells together.
	for _, cell := range cascadia.MustCompile("td, th").MatchAll(page) {
		cell.AppendChild(&html.Node{Type: html.TextNode, Data: " | "})
	}
	for _, row := range cascadia.MustCompile("tr > :last-child").MatchAll(page) {
		row.AppendChild(&html.Node{Type: html.ElementNode, Data: "br"})
	}
	markdown, err := htmltomarkdown.ConvertNode(mainPart(page, address), converter.WithDomain(address))
	if text := strings.TrimSpace(string(markdown)); text == "" || title == "" {
		return text, err
	}
	return "# " + title + "\n\n" + strings.TrimSpace(string(markdown)), err
}

// mainPart drops a page's furniture, unless most of the page would go with it:
// on a forum, extraction keeps one post and loses the answers.
func mainPart(page *html.Node, address string) *html.Node {
	whole := cmp.Or(find(page, `main, [role="main"]`), page)
	base, _ := url.Parse(address)
	article, err := readability.FromDocument(page, base)
	if err != nil || article.Node == nil || 10*wordCount(article.Node) < 7*wordCount(whole) {
		return whole
	}
	return article.Node
}

func wordCount(node *html.Node) int { return len(strings.Fields(textOf(node))) }

func remove(within *html.Node, selector string) {
	for _, node := range cascadia.MustCompile(selector).MatchAll(within) {
		node.Parent.RemoveChild(node)
	}
}
