package websearch

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// duckDuckGo reads the page meant for browsers without scripts, which is no promised interface.
func (w web) duckDuckGo(ctx context.Context, query string) ([]hit, error) {
	form := url.Values{"q": {query}}.Encode()
	response, err := w.post(ctx, w.urls.DuckDuckGo+"/html/", "application/x-www-form-urlencoded", []byte(form))
	if err != nil {
		return nil, err
	}
	page, err := html.Parse(bytes.NewReader(response.Body))
	if err != nil {
		return nil, errUnexpected
	}
	if response.Status == http.StatusAccepted || find(page, "form#challenge-form") != nil {
		return nil, errors.New("it blocked this server with a test for robots; an operator can set searxng_url instead")
	}
	if err := checkStatus(response); err != nil {
		return nil, err
	}
	var hits []hit
	for _, result := range cascadia.MustCompile(".web-result:not(.result--ad)").MatchAll(page) {
		if link := find(result, "h2 a[href]"); link != nil {
			hits = append(hits, hit{title: textOf(link), url: unwrap(attribute(link, "href")), snippet: textOf(find(result, ".result__snippet"))})
		}
	}
	if len(hits) == 0 && find(page, ".no-results, .result--no-result") == nil {
		return nil, errUnexpected
	}
	return hits, nil
}

// unwrap takes a result's address out of DuckDuckGo's own redirect.
func unwrap(link string) string {
	address, err := url.Parse(link)
	if err == nil && address.Path == "/l/" && (address.Host == "" || address.Host == "duckduckgo.com") {
		return address.Query().Get("uddg")
	}
	return link
}

func find(within *html.Node, selector string) *html.Node {
	return cascadia.MustCompile(selector).MatchFirst(within)
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func textOf(node *html.Node) string {
	if node == nil {
		return ""
	}
	var text strings.Builder
	for n := range node.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}
