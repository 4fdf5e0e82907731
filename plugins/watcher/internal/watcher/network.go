package watcher

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/check"
	"github.com/pipe-chatops/pipe/plugins/watcher/internal/history"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const maxNetworkLines = 100

type networkArgs struct {
	Probe string `json:"probe,omitempty" jsonschema:"a served domain to probe, or all"`
}

func networkInfo(ctx context.Context, s *check.Survey, args networkArgs) (sdk.Reply, error) {
	page := &show.Page{ForModel: true}
	if args.Probe != "" {
		return probe(ctx, page, s, args.Probe)
	}
	part := func(heading string, lines []string, err error) {
		if page.Heading(heading); err != nil {
			lines = []string{"Unknown: " + show.Why(err)}
		} else if len(lines) == 0 {
			lines = []string{"none"}
		}
		page.Items(lines, maxNetworkLines)
	}
	ports, err := s.Ports()
	part("Listening ports", portLines(ports), err)
	sites, err := s.Sites()
	routes, lines := history.SiteFacts(sites.Sites), sites.Problems
	for _, site := range sites.Sites {
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", site.Domain, routes[site.Domain], site.Source))
	}
	part("Served domains", lines, err)
	network, err := server.QueryNetwork.Ask(ctx, s.Call)
	part("Network", networkLines(network), err)
	return page.Reply(), nil
}

func portLines(ports []server.Port) []string {
	var lines []string
	for _, port := range ports {
		line := fmt.Sprintf("%d/%s on %s: %s", port.Number, port.Protocol, strings.Join(port.Addresses, " "), port.Owner())
		if port.Unit != "" && port.Container == "" {
			line += " (" + port.Unit + ")"
		}
		if port.Public {
			line += ", public"
		}
		lines = append(lines, line)
	}
	return lines
}

func networkLines(network server.Network) []string {
	lines := []string{
		"gateway: " + cmp.Or(network.Gateway, "none"),
		"resolvers: " + cmp.Or(strings.Join(network.Resolvers, " "), "none"),
		show.Count(network.Connections, "established TCP connection"),
	}
	for _, i := range network.Interfaces {
		lines = append(lines, fmt.Sprintf("%s %s: %s in, %s out", i.Name, strings.Join(i.Addresses, " "), show.Bytes(i.Received), show.Bytes(i.Sent)))
	}
	return lines
}

func probe(ctx context.Context, page *show.Page, s *check.Survey, domain string) (sdk.Reply, error) {
	var only server.Domains
	if domain != "all" {
		only.Domains = []string{domain}
	}
	probes, err := server.QueryProbes.Ask(ctx, s.Call, only)
	if err != nil {
		return sdk.Reply{}, fmt.Errorf("%s. Call network_info without arguments to list them", show.Why(err))
	}
	page.Heading(show.Count(len(probes), "site") + ", asked for / on this server's own listener")
	for _, p := range probes {
		line := p.Domain + ": " + describeProbe(p, s)
		if p.Certificate != nil {
			line += fmt.Sprintf(" (from %s, until %s)", p.Certificate.Issuer, p.Certificate.Expires.Format("2006-01-02"))
		}
		page.Item(line + "; DNS: " + cmp.Or(p.Unresolved, strings.Join(p.Addresses, " "), "not a public name"))
	}
	return page.Reply(), nil
}
