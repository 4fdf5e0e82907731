package websearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"
)

func (w web) searXNG(ctx context.Context, query string) ([]hit, error) {
	response, err := w.get(ctx, w.urls.SearXNG+"/search?"+url.Values{"q": {query}, "format": {"json"}}.Encode())
	if err != nil {
		return nil, err
	}
	if response.Status == http.StatusForbidden {
		return nil, errors.New("it answered HTTP 403; its operator has to add json to search.formats in its settings.yml")
	}
	answer, err := decode[struct {
		Results      []struct{ Title, URL, Content string }
		Unresponsive []json.RawMessage `json:"unresponsive_engines"`
	}](response)
	switch {
	case err != nil:
		return nil, err
	case answer.Results == nil:
		return nil, errUnexpected
	case len(answer.Results) == 0 && len(answer.Unresponsive) > 0:
		return nil, fmt.Errorf("%d of its engines did not respond", len(answer.Unresponsive))
	}
	var hits []hit
	for _, r := range answer.Results {
		hits = append(hits, hit{r.Title, r.URL, r.Content})
	}
	return hits, nil
}

func (w web) wikipedia(ctx context.Context, query string) ([]hit, error) {
	response, err := w.get(ctx, w.urls.Wikipedia+"/w/api.php?"+url.Values{
		"action": {"query"}, "list": {"search"}, "format": {"json"}, "srsearch": {query}, "srlimit": {strconv.Itoa(maxHits)},
	}.Encode())
	if err != nil {
		return nil, err
	}
	answer, err := decode[struct {
		Query struct {
			Search []struct{ Title, Snippet string }
		}
		Error struct{ Info string }
	}](response)
	switch {
	case err != nil:
		return nil, err
	case answer.Error.Info != "":
		return nil, errors.New(line(answer.Error.Info, 200))
	case answer.Query.Search == nil:
		return nil, errUnexpected
	}
	var hits []hit
	for _, r := range answer.Query.Search {
		article := url.URL{Path: "/wiki/" + strings.ReplaceAll(r.Title, " ", "_")}
		snippet, _ := html.Parse(strings.NewReader(r.Snippet)) // A hit can do without one.
		hits = append(hits, hit{r.Title, w.urls.Wikipedia + article.EscapedPath(), textOf(snippet)})
	}
	return hits, nil
}

type stackExchangeAnswer struct {
	Items []struct {
		Title, Link string
		Score       int
		Answers     int `json:"answer_count"`
		Accepted    int `json:"accepted_answer_id"`
	}
	// Backoff is the seconds to stay away for. Ignoring it earns a ban.
	Backoff int
	Error   string `json:"error_message"`
}

func (w web) stackExchange(site string) func(context.Context, string) ([]hit, error) {
	return func(ctx context.Context, query string) ([]hit, error) {
		// A file, since the process is stopped when it is idle.
		pause := filepath.Join(w.call.StateDir, "stackexchange-backoff")
		saved, _ := os.ReadFile(pause)
		if until, err := time.Parse(time.RFC3339Nano, string(saved)); err == nil && time.Now().Before(until) {
			return nil, fmt.Errorf("it has asked for a pause, which ends in %s", time.Until(until).Round(time.Second))
		}
		response, err := w.get(ctx, w.urls.StackExchange+"/2.3/search/advanced?"+url.Values{
			"site": {site}, "q": {query}, "sort": {"relevance"}, "order": {"desc"}, "pagesize": {strconv.Itoa(maxHits)},
		}.Encode())
		if err != nil {
			return nil, err
		}
		var answer stackExchangeAnswer
		_ = json.Unmarshal(response.Body, &answer) // Anything else leaves no items.
		if answer.Backoff > 0 {
			until := time.Now().Add(time.Duration(min(answer.Backoff, 24*3600)) * time.Second)
			_ = os.WriteFile(pause, []byte(until.Format(time.RFC3339Nano)), 0o600) // A full disk must not fail the search.
		}
		if answer.Error != "" {
			return nil, errors.New(line(answer.Error, 200))
		}
		if err := checkStatus(response); err != nil {
			return nil, err
		}
		return answer.hits()
	}
}

func (a stackExchangeAnswer) hits() ([]hit, error) {
	if a.Items == nil {
		return nil, errUnexpected
	}
	var hits []hit
	for _, item := range a.Items {
		snippet := fmt.Sprintf("score %d, answers %d", item.Score, item.Answers)
		if item.Accepted != 0 {
			snippet += ", one accepted"
		}
		hits = append(hits, hit{html.UnescapeString(item.Title), item.Link, snippet})
	}
	return hits, nil
}
