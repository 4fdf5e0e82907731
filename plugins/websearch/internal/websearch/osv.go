package websearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	maxPages           = 5
	maxVulnerabilities = 25
)

type osvPackage struct {
	Name      string `json:"name"`
	Ecosystem string `json:"ecosystem"`
}

type osvQuery struct {
	Package   osvPackage `json:"package"`
	Version   string     `json:"version"`
	PageToken string     `json:"page_token,omitempty"`
}

type vulnerability struct {
	ID, Summary, Details, Published string
	Aliases, Upstream               []string
	Affected                        []struct {
		Package osvPackage
		Ranges  []struct {
			Type   string
			Events []struct{ Fixed string }
		}
	}
}

func (w web) vulnerabilities(ctx context.Context, args softwareArgs) (string, error) {
	if args.Version == "" || args.Ecosystem == "" {
		return "", errors.New("vulns needs a version and an ecosystem, such as npm, PyPI or Debian:12")
	}
	if slices.Contains([]string{"debian", "ubuntu", "alpine"}, strings.ToLower(args.Ecosystem)) {
		return "", errors.New("name the release too, as in Debian:12, Ubuntu:24.04:LTS or Alpine:v3.20; without it most results are false")
	}
	query := osvQuery{Package: osvPackage{args.Name, args.Ecosystem}, Version: args.Version}
	found, complete, err := w.queryOSV(ctx, query)
	if err == nil && !complete && len(found) == 0 {
		err = errors.New("it did not finish its search")
	}
	if err != nil {
		return "", fmt.Errorf("OSV could not be asked, so the vulnerabilities are unknown: %w", err)
	}
	subject := fmt.Sprintf("%s %s in %s", args.Name, args.Version, args.Ecosystem)
	if len(found) == 0 {
		return "OSV lists no vulnerability for " + subject + ". A name that it does not know gives the same answer; " +
			"in a distribution it needs the source package, such as openssl for libssl3.", nil
	}
	count := fmt.Sprint(len(found))
	if !complete {
		count = "at least " + count
	}
	lines := []string{fmt.Sprintf("Vulnerabilities of %s in OSV: %s. Those with a fix come first, newest first.", subject, count)}
	hasFix := func(v vulnerability) int { return min(1, len(v.fixes(query.Package))) }
	slices.SortStableFunc(found, func(a, b vulnerability) int {
		return cmp.Or(hasFix(b)-hasFix(a), strings.Compare(b.Published, a.Published))
	})
	for _, v := range found[:min(len(found), maxVulnerabilities)] {
		lines = append(lines, "- "+v.describe(query.Package))
	}
	if more := len(found) - maxVulnerabilities; more > 0 {
		lines = append(lines, fmt.Sprintf("Not shown: %d.", more))
	}
	return strings.Join(lines, "\n"), nil
}

func (w web) queryOSV(ctx context.Context, query osvQuery) (found []vulnerability, complete bool, err error) {
	for range maxPages {
		body, _ := json.Marshal(query) // It holds only strings.
		response, err := w.post(ctx, w.urls.OSV+"/v1/query", "application/json", body)
		if err != nil {
			return nil, false, err
		}
		var refusal struct{ Message string }
		if response.Status == http.StatusBadRequest && json.Unmarshal(response.Body, &refusal) == nil {
			return nil, false, fmt.Errorf("it rejected the query (%s); ecosystem names are case-sensitive", line(refusal.Message, 200))
		}
		page, err := decode[struct {
			Vulns []vulnerability
			Next  string `json:"next_page_token"`
		}](response)
		if err != nil {
			return nil, false, err
		}
		if found, query.PageToken = append(found, page.Vulns...), page.Next; page.Next == "" {
			return found, true, nil
		}
	}
	return found, false, nil
}

// fixes leaves out other packages and releases, which one record also covers.
func (v vulnerability) fixes(wanted osvPackage) []string {
	var fixes []string
	for _, affected := range v.Affected {
		if !strings.EqualFold(affected.Package.Name, wanted.Name) || affected.Package.Ecosystem != wanted.Ecosystem {
			continue
		}
		for _, r := range affected.Ranges {
			for _, event := range r.Events {
				if event.Fixed != "" && r.Type != "GIT" {
					fixes = append(fixes, event.Fixed)
				}
			}
		}
	}
	return fixes
}

func (v vulnerability) describe(wanted osvPackage) string {
	names := []string{v.ID}
	for _, alias := range slices.Concat(v.Aliases, v.Upstream) {
		if strings.HasPrefix(alias, "CVE-") {
			names = append(names, alias)
		}
	}
	fix := "no fix listed"
	if fixes := v.fixes(wanted); len(fixes) > 0 {
		fix = "fixed in " + strings.Join(fixes, ", ")
	}
	return line(strings.Join(names, ", "), 120) + " (" + line(fix, 120) + "): " + line(cmp.Or(v.Summary, v.Details), 240)
}
