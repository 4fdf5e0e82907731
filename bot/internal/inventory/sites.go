package inventory

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	// sitesMaxAge is how old a list Served may return.
	sitesMaxAge = 30 * time.Second
	// maxIncludes ends the reading of settings that include themselves.
	maxIncludes = 2000
)

// Sites reads the proxies' settings afresh.
func (inv *Inventory) Sites(ctx context.Context) (server.Sites, error) {
	return inv.findSites(ctx).result(), nil
}

func (s *siteFinder) result() server.Sites { return server.Sites{Sites: s.sites, Problems: s.problems} }

func (inv *Inventory) findSites(ctx context.Context) *siteFinder {
	finder := inv.findSitesInFiles()
	containers, err := inv.someContainers(ctx)
	if err != nil {
		finder.problems = append(finder.problems, "Containers' domains are unknown: "+err.Error())
	}
	for _, container := range containers {
		finder.containerSites(container)
	}
	slices.SortFunc(finder.sites, func(a, b server.Site) int { return cmp.Compare(a.Domain, b.Domain) })

	inv.sitesMu.Lock()
	defer inv.sitesMu.Unlock()
	inv.sites, inv.sitesAt = finder.result(), time.Now()
	return finder
}

// Served returns the sites as they were at most half a minute ago. Callers
// must not change them.
func (inv *Inventory) Served(ctx context.Context) []server.Site {
	inv.sitesMu.Lock()
	sites, fresh := inv.sites, time.Since(inv.sitesAt) < sitesMaxAge
	inv.sitesMu.Unlock()
	if !fresh {
		sites, _ = inv.Sites(ctx)
	}
	return sites.Sites
}

// Domains returns the names of the Served sites.
func (inv *Inventory) Domains(ctx context.Context) []string {
	var domains []string
	for _, site := range inv.Served(ctx) {
		domains = append(domains, site.Domain)
	}
	return domains
}

// siteFinder collects sites, and the names of the files that it read for them.
type siteFinder struct {
	files files
	sites []server.Site
	// rivals are the sites whose domain another proxy has too, and is listed for.
	rivals   []server.Site
	read     []string
	problems []string
}

func (inv *Inventory) findSitesInFiles() *siteFinder {
	finder := &siteFinder{files: inv.files}
	finder.nginx()
	finder.caddy()
	finder.apache()
	finder.traefik()
	return finder
}

// load returns a settings file's text, or notes why it cannot.
func (s *siteFinder) load(name string) string {
	if len(s.read) >= maxIncludes {
		return ""
	}
	s.read = append(s.read, name)
	text, err := s.files.read(name)
	if err != nil {
		s.problems = append(s.problems, fmt.Sprintf("Sites may be missing: %v.", err))
	}
	return text
}

// add records the site under each name that is one real domain.
func (s *siteFinder) add(site server.Site, names ...string) {
	for _, name := range names {
		site.Domain = strings.ToLower(strings.Trim(name, "."))
		if !isDomain(site.Domain) {
			continue
		}
		i := slices.IndexFunc(s.sites, func(known server.Site) bool { return known.Domain == site.Domain })
		if i < 0 {
			i, s.sites = len(s.sites), append(s.sites, server.Site{})
		}
		known := &s.sites[i]
		routes, loser := known.Routes, site
		if known.Domain == "" || site.TLS && !known.TLS {
			loser, *known, routes = *known, site, nil
		}
		if loser.Domain != "" && loser.Proxy != known.Proxy {
			s.rivals = append(s.rivals, loser)
		}
		for _, route := range site.Routes {
			if site.TLS == known.TLS && !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
		}
		known.Routes = routes
	}
}

// isDomain turns away wildcards, patterns, variables, addresses and bare words.
func isDomain(name string) bool {
	if _, err := netip.ParseAddr(name); err == nil || !strings.Contains(name, ".") || len(name) > 253 {
		return false
	}
	return strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" && !strings.HasPrefix(name, "-")
}

// listenOn parses "443", "*:443", "[::]:443" or "10.0.0.1:443". The address is
// empty unless it is a single IP address.
func listenOn(text string, defaultPort int) (address string, port int) {
	if port, err := strconv.Atoi(text); err == nil {
		return "", port
	}
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		host = strings.Trim(text, "[]")
	}
	if ip, err := netip.ParseAddr(host); err == nil && !ip.IsUnspecified() {
		address = ip.String()
	}
	return address, cmp.Or(int(number(portText)), defaultPort)
}

// upstreamOf reduces a proxy's target to "host:port" or "unix:/path", and so
// drops any credentials in it.
func upstreamOf(target string) string {
	if _, socket, ok := strings.Cut(strings.Replace(target, "unix//", "unix:/", 1), "unix:"); ok {
		socket, _, _ = strings.Cut(socket, "|")
		socket, _, _ = strings.Cut(socket, ":")
		return "unix:" + socket
	}
	scheme, rest, ok := strings.Cut(target, "://")
	if !ok {
		rest = target
	}
	rest = rest[strings.LastIndexByte(rest, '@')+1:]
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	if end := strings.IndexByte(rest, '$'); end > 0 {
		rest = rest[:end]
	}
	switch _, _, err := net.SplitHostPort(rest); {
	case strings.HasPrefix(rest, ":"):
		return "localhost" + rest
	case err == nil || strings.HasPrefix(rest, "$"):
		return rest
	case scheme == "https":
		return rest + ":443"
	default:
		return rest + ":80"
	}
}
