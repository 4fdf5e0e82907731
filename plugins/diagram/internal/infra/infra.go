// Package infra joins a server's domains, proxies, containers, services and
// ports into the panels of a map.
package infra

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/diagram/internal/draw"
	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// What the colours mean.
const (
	domainColour  = canvas.Blue
	runningColour = canvas.Green
	publicColour  = canvas.Orange
	brokenColour  = canvas.Red
	passiveColour = canvas.Muted
)

// perPanel is how many nodes of a list fit a page.
const perPanel = 16

// Legend explains the map's colours.
func Legend() []draw.Key {
	return []draw.Key{
		{Colour: domainColour, Means: "domain"}, {Colour: runningColour, Means: "running"}, {Colour: publicColour, Means: "public port"},
		{Colour: brokenColour, Means: "down"}, {Colour: passiveColour, Means: "other"},
	}
}

// Server is what is known about the machine.
type Server struct {
	Sites      []server.Site
	Containers []server.Container
	Units      []server.Unit
	// Ports is nil if they are unknown, which must not be drawn as "nothing listens".
	Ports   []server.Port
	Targets []server.Target
}

type mapper struct {
	Server
	// drawn names the containers and services that a domain leads to.
	drawn  map[string]bool
	panels []draw.Graph
}

// Panels returns the sites of each proxy, and then all that they do not lead to.
func Panels(s Server) []draw.Graph {
	m := &mapper{Server: s, drawn: map[string]bool{}}
	m.sites()
	projects := map[string][]draw.Node{}
	for _, container := range s.Containers {
		if !m.drawn["container "+container.Name] {
			projects[container.Project] = append(projects[container.Project], m.container(container))
		}
	}
	for _, project := range slices.Sorted(maps.Keys(projects)) {
		m.list(strings.TrimSuffix("Containers · "+project, " · "), projects[project])
	}
	m.list("Services", m.services())
	var targets []draw.Node
	for _, target := range s.Targets {
		targets = append(targets, draw.Node{Title: target.Name, Details: []string{strings.TrimSpace(target.Kind + " " + target.Address)}, Colour: passiveColour})
	}
	m.list("Other servers", targets)
	return m.panels
}

func (m *mapper) list(title string, nodes []draw.Node) {
	for chunk := range slices.Chunk(nodes, perPanel) {
		m.panels = append(m.panels, draw.Graph{Title: title, Nodes: chunk})
	}
}

// listening adds a node's ports to it, and colours it by their reach.
func (m *mapper) listening(node draw.Node, owns func(server.Port) bool) draw.Node {
	var public, local []string
	for _, port := range m.Ports {
		name := strings.TrimSuffix(fmt.Sprintf("%d/%s", port.Number, port.Protocol), "/tcp")
		switch {
		case !owns(port) || isClient(port):
		case port.Public:
			public = append(public, name)
		default:
			local = append(local, name)
		}
	}
	node.Colour = runningColour
	if len(public) > 0 {
		node.Colour, node.Details = publicColour, append(node.Details, "public "+strings.Join(public, " "))
	}
	if len(local) > 0 {
		node.Details = append(node.Details, "local "+strings.Join(local, " "))
	}
	return node
}

// isClient knows the UDP ports that are open only to await an answer.
func isClient(port server.Port) bool {
	return port.Protocol == "udp" && port.Container == "" && (port.Number >= 32768 && port.Number != 51820 || port.Number == 68 || port.Number == 546)
}

func (m *mapper) container(c server.Container) draw.Node {
	m.drawn["container "+c.Name] = true
	image, _, _ := strings.Cut(c.Image[strings.LastIndexByte(c.Image, '/')+1:], "@")
	node := m.listening(draw.Node{Title: c.Name, Details: []string{image}}, func(p server.Port) bool { return p.Container == c.Name })
	switch {
	case c.State == "running" && c.Health == "unhealthy":
		node.Colour, node.Details = brokenColour, append(node.Details, "unhealthy")
	case c.State == "restarting" || c.State == "dead" || c.State == "exited" && c.ExitCode != 0:
		node.Colour, node.Details = brokenColour, append(node.Details, fmt.Sprintf("%s, code %d", c.State, c.ExitCode))
	case c.State != "running":
		node.Colour, node.Details = passiveColour, append(node.Details, c.State)
	}
	return node
}

// owner names what holds a port outside any container.
func owner(port server.Port) string {
	if port.Container != "" {
		return ""
	}
	return cmp.Or(strings.TrimSuffix(port.Unit, ".service"), port.Process, "unknown process")
}

func (m *mapper) service(name string) draw.Node {
	m.drawn["service "+name] = true
	return m.listening(draw.Node{Title: name}, func(p server.Port) bool { return owner(p) == name })
}

// services gives a node to each that listens or has failed, and one to all the others.
func (m *mapper) services() []draw.Node {
	var failed, nodes []draw.Node
	for _, port := range m.Ports {
		if name := owner(port); name != "" && !m.drawn["service "+name] && !isClient(port) {
			nodes = append(nodes, m.service(name))
		}
	}
	var others []string
	for _, unit := range m.Units {
		name := strings.TrimSuffix(unit.Name, ".service")
		if unit.State == "failed" || unit.Detail == "auto-restart" {
			failed = append(failed, draw.Node{Title: name, Details: []string{"failed"}, Colour: brokenColour})
		} else if unit.Detail == "running" && unit.Enabled && !m.drawn["service "+name] && !strings.HasPrefix(name, "systemd-") && !strings.HasPrefix(name, "getty@") {
			others = append(others, name)
		}
	}
	if len(others) > 0 {
		nodes = append(nodes, draw.Node{Title: fmt.Sprintf("%d without a port", len(others)), Details: []string{strings.Join(others, ", ")}, Colour: runningColour})
	}
	return append(failed, nodes...)
}
