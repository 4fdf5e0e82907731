package websearch

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pipe-chatops/pipe/sdk"
)

const (
	maxQuery = 400
	maxHits  = 8
)

type searchArgs struct {
	Query  string `json:"query"`
	Source string `json:"source,omitempty" jsonschema:"stackexchange or wikipedia, to ask only there"`
}

type hit struct{ title, url, snippet string }

// engine returns no hits and no error only if the service itself said that it found nothing.
type engine struct {
	name, source string
	search       func(ctx context.Context, query string) ([]hit, error)
}

func (w web) engines(source string) ([]engine, error) {
	all := []engine{
		{"SearXNG", "searxng", w.searXNG}, {"DuckDuckGo", "duckduckgo", w.duckDuckGo},
		{"Server Fault", "stackexchange", w.stackExchange("serverfault")},
		{"Stack Overflow", "stackexchange", w.stackExchange("stackoverflow")},
		{"Wikipedia", "wikipedia", w.wikipedia},
	}
	if w.urls.SearXNG == "" {
		all = all[1:]
	}
	all = slices.DeleteFunc(all, func(e engine) bool { return source != "" && e.source != source })
	if len(all) == 0 {
		return nil, fmt.Errorf("there is no source %q; use stackexchange or wikipedia, or leave it out", source)
	}
	return all, nil
}

// search asks one engine after another until one has results.
func search(ctx context.Context, call *sdk.Call, args searchArgs) (sdk.Reply, error) {
	query := strings.Join(strings.Fields(args.Query), " ")
	if query == "" || utf8.RuneCountInString(query) > maxQuery {
		return sdk.Reply{}, fmt.Errorf("a query needs 1 to %d characters; keep the telling part of the message", maxQuery)
	}
	w, err := connect(call)
	if err != nil {
		return sdk.Reply{}, err
	}
	engines, err := w.engines(args.Source)
	if err != nil {
		return sdk.Reply{}, err
	}
	var notes []string
	failed := false
	for _, e := range engines {
		hits, err := e.search(ctx, query)
		if outcome, ok := ruling(err); ok {
			return outcome.Reply(), nil
		}
		usable := usableHits(hits)
		if len(usable) > 0 {
			return present(e.name, usable, notes), nil
		}
		if err == nil && len(hits) > 0 {
			err = errUnexpected
		}
		if err != nil {
			failed, notes = true, append(notes, fmt.Sprintf("%s could not be searched: %v.", e.name, err))
		} else {
			notes = append(notes, e.name+" found nothing.")
		}
	}
	if failed {
		return sdk.Reply{}, errors.New("The search failed, which does not mean that there is nothing to find.\n" + strings.Join(notes, "\n"))
	}
	return sdk.Reply{Text: strings.Join(notes, " ") + " Try fewer or more general words."}, nil
}

func usableHits(hits []hit) []hit {
	var usable []hit
	for _, h := range hits {
		address, err := url.Parse(h.url)
		isWeb := err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Host != "" && len(h.url) <= 2000
		if isWeb && len(usable) < maxHits && !slices.ContainsFunc(usable, func(u hit) bool { return u.url == h.url }) {
			usable = append(usable, h)
		}
	}
	return usable
}

func present(engine string, hits []hit, notes []string) sdk.Reply {
	var reply sdk.Reply
	var text strings.Builder
	text.WriteString(outsideText)
	for _, note := range notes {
		fmt.Fprintln(&text, note)
	}
	fmt.Fprintf(&text, "Results from %s:\n", engine)
	for i, h := range hits {
		fmt.Fprintf(&text, "\n%d. %s\n   %s\n", i+1, line(h.title, 200), h.url)
		if snippet := line(h.snippet, 400); snippet != "" {
			fmt.Fprintf(&text, "   %s\n", snippet)
		}
		reply.URLs = append(reply.URLs, h.url)
	}
	reply.Text = text.String()
	return reply
}
