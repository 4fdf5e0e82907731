package infra

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/diagram/internal/draw"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	// routesPerPanel is about how many fit a page.
	routesPerPanel = 9
	routesPerSite  = 6
	aliasesShown   = 2
)

// sites gives each proxy its panels. Domains that one file sends the same way share a node.
func (m *mapper) sites() {
	sites := slices.SortedStableFunc(slices.Values(m.Sites), func(a, b server.Site) int {
		return cmp.Or(cmp.Compare(a.Proxy, b.Proxy), cmp.Compare(strings.TrimPrefix(a.Domain, "www."), strings.TrimPrefix(b.Domain, "www.")))
	})
	for proxy := ""; len(sites) > 0; {
		site, aliases := sites[0], []string(nil)
		sites = slices.DeleteFunc(sites[1:], func(other server.Site) bool {
			same := other.Source == site.Source && other.Port == site.Port && slices.Equal(other.Routes, site.Routes)
			if same {
				aliases = append(aliases, other.Domain)
			}
			return same
		})
		if site.Proxy != proxy || len(m.panels[len(m.panels)-1].Edges)+len(site.Routes) > routesPerPanel {
			proxy, m.panels = site.Proxy, append(m.panels, draw.Graph{Title: m.proxyTitle(site.Proxy), Sideways: true})
		}
		m.site(&m.panels[len(m.panels)-1], site, aliases)
	}
}

// proxyTitle names the proxy with the ports of the service or container behind that name.
func (m *mapper) proxyTitle(proxy string) string {
	var ports []string
	for _, port := range m.Ports {
		name := strings.Replace(cmp.Or(port.Container, port.Process), "httpd", "apache", 1)
		if strings.Contains(name, proxy) && port.Protocol == "tcp" {
			ports, m.drawn["service "+owner(port)] = append(ports, strconv.Itoa(port.Number)), true
		}
	}
	if len(ports) == 0 {
		return "Sites · " + proxy
	}
	return "Sites · " + proxy + " on " + strings.Join(ports, ", ")
}

func (m *mapper) site(panel *draw.Graph, site server.Site, aliases []string) {
	if len(aliases) > aliasesShown {
		aliases = append(aliases[:aliasesShown-1], fmt.Sprintf("%d more names", len(aliases)-aliasesShown+1))
	}
	scheme := "http"
	if site.TLS {
		scheme = "https"
	}
	if site.Port != 80 && site.Port != 443 {
		scheme += " on " + strconv.Itoa(site.Port)
	}
	from := panel.Add(draw.Node{Title: site.Domain, Details: append(aliases, scheme), Colour: domainColour})
	var edges []draw.Edge
	for i, route := range site.Routes {
		if i == routesPerSite-1 && len(site.Routes) > routesPerSite {
			more := draw.Node{Title: fmt.Sprintf("%d more routes", len(site.Routes)-i), Colour: passiveColour}
			edges = append(edges, draw.Edge{From: from, To: panel.Add(more), Head: true})
			break
		}
		edge := draw.Edge{From: from, To: panel.Add(m.destination(route)), Head: true}
		if route.Path != "/" {
			edge.Label = route.Path
		}
		if !slices.ContainsFunc(edges, func(e draw.Edge) bool { return e.To == edge.To && (e.Label == "" || e == edge) }) {
			edges = append(edges, edge)
		}
	}
	if len(edges) == 0 {
		edges = []draw.Edge{{From: from, To: panel.Add(draw.Node{Title: site.Proxy + " itself", Details: []string{"a redirect or fixed answer"}, Colour: passiveColour}), Head: true}}
	}
	panel.Edges = append(panel.Edges, edges...)
}

func (m *mapper) destination(route server.Route) draw.Node {
	if route.Directory != "" {
		return draw.Node{Title: "files", Details: []string{route.Directory}, Colour: passiveColour}
	}
	if socket, ok := strings.CutPrefix(route.Upstream, "unix:"); ok {
		return draw.Node{Title: "socket", Details: []string{socket}, Colour: passiveColour}
	}
	host, number, _ := net.SplitHostPort(route.Upstream)
	name := cmp.Or(route.Container, host)
	if address, _ := netip.ParseAddr(host); m.Ports != nil && (address.IsLoopback() || address.IsUnspecified() || host == "localhost") {
		i := slices.IndexFunc(m.Ports, func(p server.Port) bool { return p.Protocol == "tcp" && strconv.Itoa(p.Number) == number })
		if i < 0 {
			return draw.Node{Title: "port " + number, Details: []string{"nothing listens"}, Colour: brokenColour}
		}
		if name = m.Ports[i].Container; name == "" {
			return m.service(owner(m.Ports[i]))
		}
	}
	for _, c := range m.Containers {
		if name != "" && (c.Name == name || c.Service == name || slices.Contains(c.Addresses, name)) {
			return m.container(c)
		}
	}
	return draw.Node{Title: cmp.Or(route.Container, route.Upstream), Colour: passiveColour}
}
