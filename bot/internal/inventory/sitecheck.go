package inventory

import (
	"context"
	"errors"
	"fmt"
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
	found, err := c.inventory.Sites(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	var addresses []string
	for _, site := range found.Sites {
		address := schemeOf(site) + "://" + site.Domain
		if site.Port != standardPort(site.TLS) {
			address += fmt.Sprintf(":%d", site.Port)
		}
		c.listed[address], addresses = site, append(addresses, address)
	}
	return addresses, err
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
