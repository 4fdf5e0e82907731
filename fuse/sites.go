package fuse

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const maxSites = 8

// planSites adds a check for each site, including those that an earlier edit
// may have taken out of the configuration.
func (p *planner) planSites(ctx context.Context) {
	if !p.probeSites {
		return
	}
	var sites []string
	for _, id := range p.Work.Earlier {
		if r, err := p.fuse.load(id); err == nil {
			for _, c := range r.Work.Checks {
				if c.Kind == checkSite {
					sites = appendNew(sites, c.Subject)
				}
			}
		}
	}
	if p.machine.Sites == nil {
		if slices.ContainsFunc(p.Work.Loads, func(s service) bool { return serverNamed(s.Name).web }) {
			p.note("Unchecked: whether the sites still answer.")
		}
		return
	}
	configured, err := p.machine.Sites.List(ctx)
	if err != nil {
		p.note("Unchecked: whether the sites still answer, because they cannot be listed: %v.", err)
	}
	for _, site := range configured {
		sites = appendNew(sites, site)
	}
	if len(sites) > maxSites {
		p.note("Unchecked: %s beyond the first %d.", counted(len(sites)-maxSites, "site"), maxSites)
		sites = sites[:maxSites]
	}
	// A reload returns while the old workers still answer.
	var settle time.Duration
	if len(p.Work.Loads) > 0 {
		settle = 2 * time.Second
	}
	for _, site := range sites {
		p.addCheck(check{
			Name: site + " answers", Kind: checkSite, Subject: site, Advisory: p.stops && len(p.Work.Loads) == 0,
			Settle: settle, Retries: 3, Pause: 5 * time.Second,
		})
	}
}

func (m Machine) checkSite(ctx context.Context, site string) finding {
	if m.Sites == nil {
		return unchecked("sites cannot be probed on this machine")
	}
	status, err := m.Sites.Probe(ctx, site)
	switch {
	case err != nil:
		return finding{Verdict: failed, Detail: err.Error()}
	case status >= http.StatusInternalServerError:
		return finding{Verdict: failed, Detail: fmt.Sprintf("HTTP %d", status)}
	}
	return finding{Verdict: passed, Detail: fmt.Sprintf("HTTP %d", status)}
}

// retired reports whether a site has left the configuration.
func (m Machine) retired(ctx context.Context, c check) bool {
	if c.Kind != checkSite || m.Sites == nil {
		return false
	}
	configured, err := m.Sites.List(ctx)
	return err == nil && !slices.Contains(configured, c.Subject)
}
