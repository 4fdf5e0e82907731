package inventory

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pipe-chatops/pipe/sdk/server"
)

// SiteCheck lets the fuse probe the same sites before and after a change,
// even one that the change took out of the settings.
type SiteCheck struct {
	inventory *Inventory

	mu     sync.Mutex
	listed map[string]server.Site
}

// SiteCheck returns a check of this machine's sites.
func (inv *Inventory) SiteCheck() *SiteCheck {
	return &SiteCheck{inventory: inv, listed: map[string]server.Site{}}
}

// List returns the address of each site in the settings as they are now.
func (c *SiteCheck) List(ctx context.Context) ([]string, error) {
	found := c.inventory.findSites(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	var addresses []string
	// Settings left behind by a former proxy must not hide the one that serves.
	for _, site := range slices.Concat(found.sites, found.rivals) {
		address := schemeOf(site) + "://" + site.Domain
		if site.Port != standardPort(site.TLS) {
			address += fmt.Sprintf(":%d", site.Port)
		}
		if !slices.Contains(addresses, address) {
			c.listed[address], addresses = site, append(addresses, address)
		}
	}
	return addresses, nil
}

// Probe returns the status with which a site that List has named answers.
func (c *SiteCheck) Probe(ctx context.Context, address string) (int, error) {
	site, listed := c.lookup(address)
	if !listed {
		// A plan outlives the process that listed its sites.
		_, _ = c.List(ctx)
		site, listed = c.lookup(address)
	}
	if !listed {
		return 0, fmt.Errorf("%s is not served here", address)
	}
	probe, _ := c.inventory.visit(ctx, site)
	if probe.Status == 0 {
		return 0, errors.New(probe.Silent)
	}
	return probe.Status, nil
}

func (c *SiteCheck) lookup(address string) (server.Site, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	site, listed := c.listed[address]
	return site, listed
}
