package feed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
)

// Advisory is what is kept of an OSV record.
type Advisory struct {
	Modified string `json:"modified"`
	// CVEs are the flaws that it is about.
	CVEs      []string `json:"cves,omitempty"`
	Summary   string   `json:"summary,omitempty"`
	Severity  Severity `json:"severity,omitempty"`
	Withdrawn bool     `json:"withdrawn,omitempty"`
	// Fixes maps "ecosystem name" to the versions at which affected ranges end.
	Fixes map[string][]Range `json:"fixes,omitempty"`
}

// Range is the affected versions from Introduced up to Fixed.
type Range struct {
	Introduced string `json:"introduced"`
	Fixed      string `json:"fixed"`
}

// Fix returns the version that mends the queried one, if there is any.
func (a Advisory) Fix(q Query) string {
	var fix string
	for _, r := range a.Fixes[string(q.Ecosystem)+" "+q.Name] {
		within := (r.Introduced == "0" || q.Ecosystem.Compare(r.Introduced, q.Version) <= 0) && q.Ecosystem.Compare(q.Version, r.Fixed) < 0
		if within && (fix == "" || q.Ecosystem.Compare(r.Fixed, fix) < 0) {
			fix = r.Fixed
		}
	}
	return fix
}

type rating struct{ Type, Score string }

type record struct {
	ID, Summary, Details, Withdrawn string
	Aliases, Upstream               []string
	Severity                        []rating
	Database                        struct{ Severity string } `json:"database_specific"`
	Affected                        []struct {
		Package struct {
			Ecosystem pkgs.Ecosystem
			Name      string
		}
		Severity []rating
		Ranges   []struct {
			Type   string
			Events []Range
		}
	}
	// Related holds the CVEs of the advisories of RPM distributions.
	Related []string
}

var cvePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`CVE-\d{4}-\d{4,9}`) })

func (r record) condense(modified string) Advisory {
	a := Advisory{Modified: modified, Withdrawn: r.Withdrawn != "", Summary: firstSentence(cmp.Or(r.Summary, r.Details)), Fixes: map[string][]Range{}}
	names := slices.Concat([]string{r.ID}, r.Aliases, r.Upstream)
	if strings.HasPrefix(r.ID, "ALSA-") || strings.HasPrefix(r.ID, "RLSA-") {
		names = append(names, r.Related...)
	}
	a.CVEs = slices.Compact(slices.Sorted(slices.Values(cvePattern().FindAllString(strings.Join(names, " "), -1))))
	ratings := r.Severity
	for _, affected := range r.Affected {
		ratings = append(ratings, affected.Severity...)
		ecosystem := affected.Package.Ecosystem
		key := string(ecosystem) + " " + ecosystem.Canonical(affected.Package.Name)
		for _, versions := range affected.Ranges {
			introduced := "0"
			for _, event := range versions.Events {
				introduced = cmp.Or(event.Introduced, introduced)
				// A fixed version ends up in commands.
				if fixed := strings.TrimPrefix(event.Fixed, "v"); versions.Type != "GIT" && pkgs.ValidVersion(fixed) {
					a.Fixes[key] = append(a.Fixes[key], Range{strings.TrimPrefix(introduced, "v"), fixed})
				}
			}
		}
	}
	// Those who ship the package know best how much a flaw matters in it.
	prefix, _, _ := strings.Cut(r.Summary, ":")
	a.Severity = cmp.Or(severityNamed(r.Database.Severity), severityNamed(prefix))
	var scored Severity
	for _, rating := range ratings {
		a.Severity, scored = cmp.Or(a.Severity, severityNamed(rating.Score)), max(scored, severityOfVector(rating.Score))
	}
	a.Severity = cmp.Or(a.Severity, scored)
	return a
}

func firstSentence(text string) string {
	const limit = 140
	text, _, _ = strings.Cut(strings.Join(strings.Fields(text), " "), ". ")
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return strings.TrimSuffix(text, ".")
}
