// Package patchtest fakes OSV, CISA's KEV catalogue and Docker Hub's list of tags.
package patchtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// KEVPath is where the catalogue is served.
const KEVPath = "/known_exploited_vulnerabilities.json"

// Vectors of CVSS 3.1.
const (
	Critical = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
	Medium   = "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N"
)

// Flaw is an advisory about one version of one package.
type Flaw struct {
	ID, CVE, Summary, Vector string
	// Package is a source package, and Fixed is empty if there is no fix.
	Ecosystem, Package, Version, Fixed string
	Exploited                          bool
}

// Feeds is the handler. It answers as the real services do, and rejects what
// they reject as well as anything beyond a name and a version.
type Feeds struct {
	mu      sync.Mutex
	flaws   map[[3]string][]Flaw
	byID    map[string]Flaw
	tags    map[string]map[string]string
	down    []string
	reject  []string
	history []string
}

// New returns feeds that know the flaws.
func New(flaws ...Flaw) *Feeds {
	f := &Feeds{flaws: map[[3]string][]Flaw{}, byID: map[string]Flaw{}, tags: map[string]map[string]string{}}
	f.Publish(flaws...)
	return f
}

// Config returns the plugin's table for feeds served at a URL.
func Config(url string) string {
	return fmt.Sprintf("[plugins.patch]\nosv_url = %q\nkev_url = %q\nhub_url = %[1]q\n", url, url+KEVPath)
}

func (f *Feeds) change(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

// Publish adds flaws.
func (f *Feeds) Publish(flaws ...Flaw) {
	f.change(func() {
		for _, flaw := range flaws {
			key := [3]string{flaw.Ecosystem, flaw.Package, flaw.Version}
			f.flaws[key], f.byID[flaw.ID] = append(f.flaws[key], flaw), flaw
		}
	})
}

// Tags gives a repository such as "library/nginx" its tags and their digests.
func (f *Feeds) Tags(repository string, digests map[string]string) {
	f.change(func() { f.tags[repository] = digests })
}

// Break makes the paths with these prefixes fail, and mends the others.
func (f *Feeds) Break(prefixes ...string) { f.change(func() { f.down = prefixes }) }

// Reject makes a query for one of the packages invalid.
func (f *Feeds) Reject(packages ...string) { f.change(func() { f.reject = packages }) }

// Requests returns each request so far as its path, a space and its body.
func (f *Feeds) Requests() (requests []string) {
	f.change(func() { requests = slices.Clone(f.history) })
	return requests
}

func (f *Feeds) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.history = append(f.history, r.URL.Path+" "+string(body))
	id, isLookup := strings.CutPrefix(r.URL.Path, "/v1/vulns/")
	switch request := r.Method + " " + r.URL.Path; {
	case slices.ContainsFunc(f.down, func(prefix string) bool { return strings.HasPrefix(r.URL.Path, prefix) }):
		http.Error(w, "upstream connect error", http.StatusBadGateway)
	case request == "POST /v1/querybatch":
		f.batch(w, string(body))
	case r.Method == http.MethodGet && isLookup && f.byID[id].ID != "":
		f.advisory(w, f.byID[id])
	case request == "GET "+KEVPath:
		entries := []string{`{"cveID":"CVE-2021-44228","knownRansomwareCampaignUse":"Known"}`}
		for _, flaw := range f.byID {
			if flaw.Exploited {
				entries = append(entries, fmt.Sprintf(`{"cveID":%q,"product":%q,"knownRansomwareCampaignUse":"Unknown"}`, flaw.CVE, flaw.Package))
			}
		}
		fmt.Fprintf(w, `{"catalogVersion":"1","count":%d,"vulnerabilities":[%s]}`, len(entries), strings.Join(entries, ","))
	case strings.HasPrefix(request, "GET /v2/namespaces/"):
		f.hub(w, r)
	default:
		http.NotFound(w, r)
	}
}

var ecosystems = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(npm|PyPI|Go|crates\.io|Packagist|RubyGems|Debian:\d+|Ubuntu:\d\d\.\d\d(:LTS)?|Alpine:v\d\.\d+|(AlmaLinux|Rocky Linux):\d+)$`)
})

// pageSize is far below the real one, so that ordinary tests page.
const pageSize = 2

func (f *Feeds) batch(w http.ResponseWriter, body string) {
	var request struct {
		Queries []struct {
			Package   struct{ Name, Ecosystem string }
			Version   string
			PageToken string `json:"page_token"`
		}
	}
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&request) != nil || len(request.Queries) > 1000 {
		http.Error(w, `{"code":3,"message":"Invalid or too many queries."}`, http.StatusBadRequest)
		return
	}
	var results []string
	for _, q := range request.Queries {
		if !ecosystems().MatchString(q.Package.Ecosystem) || q.Package.Name == "" || q.Version == "" || slices.Contains(f.reject, q.Package.Name) {
			http.Error(w, `{"code":3,"message":"Invalid query."}`, http.StatusBadRequest)
			return
		}
		start, _ := strconv.Atoi(q.PageToken)
		flaws := f.flaws[[3]string{q.Package.Ecosystem, q.Package.Name, q.Version}][start:]
		var hits, fields []string
		for _, flaw := range flaws[:min(len(flaws), pageSize)] {
			hits = append(hits, fmt.Sprintf(`{"id":%q,"modified":"2026-01-01T00:00:00Z"}`, flaw.ID))
		}
		if len(hits) > 0 {
			fields = append(fields, `"vulns":[`+strings.Join(hits, ",")+"]")
		}
		if len(flaws) > pageSize {
			fields = append(fields, fmt.Sprintf(`"next_page_token":"%d"`, start+pageSize))
		}
		results = append(results, "{"+strings.Join(fields, ",")+"}")
	}
	fmt.Fprintf(w, `{"results":[%s]}`, strings.Join(results, ","))
}

func (f *Feeds) advisory(w http.ResponseWriter, flaw Flaw) {
	link, events := "aliases", `{"introduced":"0"}`
	if strings.Contains(flaw.Ecosystem, ":") {
		link = "upstream"
	}
	if flaw.Fixed != "" {
		events += fmt.Sprintf(`,{"fixed":%q}`, flaw.Fixed)
	}
	fmt.Fprintf(w, `{"id":%q,"modified":"2026-01-01T00:00:00Z",%q:[%q],"details":%q,"severity":[{"type":"CVSS_V3","score":%q}],"affected":[
		{"package":{"ecosystem":"Debian:3.0","name":%[6]q},"ranges":[{"type":"ECOSYSTEM","events":[{"introduced":"0"},{"fixed":"99"}]}]},
		{"package":{"ecosystem":%[7]q,"name":%[6]q},"ranges":[{"type":"ECOSYSTEM","events":[%[8]s]}]}]}`,
		flaw.ID, link, flaw.CVE, flaw.Summary, flaw.Vector, flaw.Package, flaw.Ecosystem, events)
}

func (f *Feeds) hub(w http.ResponseWriter, r *http.Request) {
	repository, tag, _ := strings.Cut(strings.Replace(strings.TrimPrefix(r.URL.Path, "/v2/namespaces/"), "/repositories/", "/", 1), "/tags")
	var found []string
	for name, digest := range f.tags[repository] {
		if tag == "/"+name || tag == "" && strings.Contains(name, r.URL.Query().Get("name")) {
			found = append(found, fmt.Sprintf(`{"name":%q,"digest":%q}`, name, digest))
		}
	}
	switch {
	case f.tags[repository] == nil || tag != "" && len(found) == 0:
		http.NotFound(w, r)
	case tag != "":
		fmt.Fprint(w, found[0])
	default:
		fmt.Fprintf(w, `{"count":%d,"next":null,"results":[%s]}`, len(found), strings.Join(found, ","))
	}
}
