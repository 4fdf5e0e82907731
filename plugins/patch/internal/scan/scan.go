package scan

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/internal/statefile"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/feed"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/sdk"
)

// Scanner scans within one call. Scans that share a state directory must take turns.
type Scanner struct {
	Call           *sdk.Call
	OSVURL, KEVURL string
	AppDirs        []string
}

// cache spares the feeds. Losing it only costs time.
type cache struct {
	Advisories map[string]feed.Advisory `json:"advisories"`
	KEV        feed.Catalogue           `json:"kev"`
}

// Scan fails only for a scope that names nothing. Whatever else goes wrong
// makes subjects unknown.
func (s *Scanner) Scan(ctx context.Context, scope Scope, now time.Time) (Report, error) {
	report := Report{At: now}
	if err := s.collect(ctx, scope, &report); err != nil {
		return report, err
	}
	queries := queriesFor(report.Subjects)
	if len(queries) == 0 {
		return report, nil
	}
	file := filepath.Join(s.Call.StateDir, "feeds.json")
	known, _ := statefile.Load[cache](file)
	if known.Advisories == nil {
		known.Advisories = map[string]feed.Advisory{}
	}
	if err := known.KEV.Refresh(ctx, s.Call, s.KEVURL, now); err != nil {
		report.Incomplete = true
		if now.Sub(known.KEV.FetchedAt) > 48*time.Hour {
			report.NoKEV = show.Why(err)
		}
	}
	s.Call.Progress("Checking " + show.Count(len(queries), "package") + " against OSV")
	osv := feed.OSV{Call: s.Call, URL: s.OSVURL}
	hits, failure := osv.Hits(ctx, queries)
	advisories := map[string]feed.Hit{}
	for _, found := range hits {
		for _, hit := range found {
			advisories[hit.ID] = hit
		}
	}
	if scope == "" && failure == nil {
		maps.DeleteFunc(known.Advisories, func(id string, _ feed.Advisory) bool { return advisories[id].ID == "" })
	}
	failure = cmp.Or(failure, osv.Lookup(ctx, slices.Collect(maps.Values(advisories)), known.Advisories))
	_ = statefile.Save(file, known)

	for i := range report.Subjects {
		subject := &report.Subjects[i]
		if missed := subject.judge(hits, known); missed > 0 {
			subject.Unknown, report.Incomplete = "OSV gave no full answer for "+show.Count(missed, "package"), true
			if failure != nil {
				subject.Unknown += ": " + show.Why(failure)
			}
		}
	}
	return report, nil
}

func (s Subject) query(p pkgs.Package) feed.Query {
	return feed.Query{Ecosystem: s.Ecosystem, Name: s.Ecosystem.Canonical(p.Name), Version: p.Version}
}

func queriesFor(subjects []Subject) (queries []feed.Query) {
	seen := map[feed.Query]bool{}
	for _, subject := range subjects {
		for _, p := range subject.packages {
			if q := subject.query(p); !seen[q] {
				seen[q], queries = true, append(queries, q)
			}
		}
	}
	return queries
}

// judge fills in the findings, and counts the packages that it could not judge in full.
func (s *Subject) judge(hits map[feed.Query][]feed.Hit, known cache) (missed int) {
	for _, p := range s.packages {
		found, whole := hits[s.query(p)]
		flaws := map[string]Finding{}
		for _, hit := range found {
			advisory, ok := known.Advisories[hit.ID]
			if whole = whole && ok; ok && !advisory.Withdrawn {
				s.merge(flaws, p, hit.ID, advisory)
			}
		}
		for id, f := range flaws {
			if f.Ransomware, f.Exploited = known.KEV.Ransomware[id]; f.Exploited || f.Fix != "" {
				s.Findings = append(s.Findings, f)
			} else {
				s.Unfixed++
			}
		}
		if whole {
			s.Checked++
		} else {
			missed++
		}
	}
	slices.SortFunc(s.Findings, Finding.Compare)
	return missed
}

var advisoryID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.:-]{1,40}`) })

// merge adds an advisory to a package's flaws. Several often describe the same CVE.
func (s *Subject) merge(flaws map[string]Finding, p pkgs.Package, id string, advisory feed.Advisory) {
	ids := advisory.CVEs
	if len(ids) == 0 {
		// An id reaches the model, so it must be no more than a word.
		ids = []string{cmp.Or(advisoryID().FindString(id), "a flaw")}
	}
	fix := advisory.Fix(s.query(p))
	for _, id := range ids {
		f := flaws[id]
		f.ID, f.Package, f.Severity = id, p, max(f.Severity, advisory.Severity)
		if f.Summary == "" || len(ids) == 1 && advisory.Summary != "" {
			f.Summary = advisory.Summary
		}
		if f.Fix == "" || fix != "" && s.Ecosystem.Compare(fix, f.Fix) > 0 {
			f.Fix = fix
		}
		flaws[id] = f
	}
}
