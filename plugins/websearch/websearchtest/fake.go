// Package websearchtest fakes the services behind the websearch plugin. It
// rejects the requests that they are documented or reported to reject.
package websearchtest

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Services serves all of them, since their paths differ. Set its fields before use.
type Services struct {
	// Link is the address of every result. A query with "nothing" in it has none.
	Link string
	// Broken replaces the service at a path.
	Broken map[string]http.HandlerFunc
	// Backoff is the pause that Stack Exchange asks for, in seconds.
	Backoff int

	mu    sync.Mutex
	paths []string
}

// The paths of the services.
const (
	DuckDuckGo    = "/html/"
	SearXNG       = "/search"
	StackExchange = "/2.3/search/advanced"
	Wikipedia     = "/w/api.php"
	EndOfLife     = "/api/v1/products/nginx"
	OSV           = "/v1/query"
)

// Paths lists the paths requested so far.
func (s *Services) Paths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.paths)
}

func (s *Services) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.paths = append(s.paths, r.URL.Path)
	s.mu.Unlock()
	if broken := s.Broken[r.URL.Path]; broken != nil {
		broken(w, r)
		return
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+DuckDuckGo, s.duckDuckGo)
	mux.HandleFunc("GET "+SearXNG, s.searXNG)
	mux.HandleFunc("GET "+StackExchange, s.stackExchange)
	mux.HandleFunc("GET "+Wikipedia, wikipedia)
	mux.HandleFunc("GET "+EndOfLife, endOfLife)
	mux.HandleFunc("POST "+OSV, osv)
	mux.ServeHTTP(w, r)
}

// Challenge is how DuckDuckGo blocks a client.
func Challenge(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusAccepted)
	fmt.Fprint(w, `<html><body><form id="challenge-form">Select all the ducks.</form></body></html>`)
}

func found(query, hits string) string {
	if strings.Contains(query, "nothing") {
		return ""
	}
	return hits
}

func (s *Services) duckDuckGo(w http.ResponseWriter, r *http.Request) {
	query := r.PostFormValue("q")
	switch {
	case query == "" || len(query) >= 500:
		http.Error(w, "bad query", http.StatusBadRequest)
	case found(query, "some") == "":
		fmt.Fprint(w, `<div class="result web-result result--no-result"><div class="no-results">No results.</div></div>`)
	default:
		wrapped := html.EscapeString("//duckduckgo.com/l/?uddg=" + url.QueryEscape(s.Link) + "&rut=1")
		fmt.Fprintf(w, `<div class="result web-result result--ad"><h2><a href="https://ads.example/">Buy</a></h2></div>
			<div class="result web-result "><h2><a class="result__a" href="%s">Fix <b>502</b> &amp; 504</a></h2>
			<a class="result__snippet">Raise the
			<b>timeout</b>.</a></div>
			<div class="result web-result "><h2><a href="javascript:void(0)">Script</a></h2></div>`, wrapped)
	}
}

func (s *Services) searXNG(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("format") != "json" {
		fmt.Fprint(w, "<html></html>")
		return
	}
	hit := fmt.Sprintf(`{"title": "Own result", "url": %q, "content": "From your instance."}`, s.Link)
	fmt.Fprintf(w, `{"results": [%s], "unresponsive_engines": []}`, found(r.FormValue("q"), hit))
}

func (s *Services) stackExchange(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("site") == "" {
		http.Error(w, `{"error_id": 400, "error_message": "site is required", "error_name": "bad_parameter"}`, http.StatusBadRequest)
		return
	}
	hit := fmt.Sprintf(`{"title": "Why &quot;502&quot;?", "link": %q, "score": 7, "answer_count": 2, "accepted_answer_id": 9}`, s.Link)
	fmt.Fprintf(w, `{"items": [%s], "backoff": %d, "quota_remaining": 299}`, found(r.FormValue("q"), hit), s.Backoff)
}

func wikipedia(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasPrefix(r.UserAgent(), "Go-http-client"):
		http.Error(w, "Please set a user-agent.", http.StatusForbidden)
	case r.FormValue("format") != "json":
		fmt.Fprint(w, "<html></html>")
	case r.FormValue("action") != "query" || r.FormValue("list") != "search" || r.FormValue("srsearch") == "":
		fmt.Fprint(w, `{"error": {"code": "missingparam", "info": "A parameter is missing."}}`)
	default:
		hit := `{"title": "What? (HTTP code)", "snippet": "A <span class=\"searchmatch\">gateway</span> error"}`
		fmt.Fprintf(w, `{"query": {"search": [%s]}}`, found(r.FormValue("srsearch"), hit))
	}
}

func endOfLife(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(w, `{"result": {"name": "nginx", "releases": [
		{"name": "1.28", "isEol": false, "eolFrom": null, "latest": {"name": "1.28.1"}},
		{"name": "1.22", "isEol": true, "eolFrom": "2023-04-11", "latest": {"name": "1.22.1"}},
		{"name": "1.2", "isEol": true, "eolFrom": null, "latest": null}]}}`)
}

// osv knows one package, and answers for it in two pages.
func osv(w http.ResponseWriter, r *http.Request) {
	var query struct {
		Package   struct{ Name, Ecosystem string }
		Version   string
		PageToken string `json:"page_token"`
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	switch {
	case decoder.Decode(&query) != nil || !slices.Contains([]string{"npm", "PyPI", "Debian:12"}, query.Package.Ecosystem):
		http.Error(w, `{"code": 3, "message": "Invalid ecosystem."}`, http.StatusBadRequest)
	case query.Package.Name != "openssl":
		fmt.Fprint(w, `{}`)
	case query.PageToken == "":
		fmt.Fprint(w, `{"vulns": [{"id": "DEBIAN-CVE-2030-1", "details": "Still open."}], "next_page_token": "c2Vjb25kUGFnZTEyMw"}`)
	default:
		fmt.Fprint(w, `{"vulns": [{"id": "DEBIAN-CVE-2030-2", "upstream": ["CVE-2030-2"], "summary": "Overflow.", "affected": [
			{"package": {"name": "openssl", "ecosystem": "Debian:11"}, "ranges": [{"type": "ECOSYSTEM", "events": [{"fixed": "1.1.1w"}]}]},
			{"package": {"name": "openssl", "ecosystem": "Debian:12"}, "ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "3.0.15"}]}]}]}]}`)
	}
}
