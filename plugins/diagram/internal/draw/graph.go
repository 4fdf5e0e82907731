// Package draw lays graphs out in layers and draws them as pictures that can
// be read on a phone: narrow, in large type, and cut into pages when long.
package draw

import (
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
)

// Shape is a node's outline.
type Shape int

// The shapes.
const (
	Box Shape = iota
	Pill
	Decision
	Store
)

// Node is a thing. Title and each of Details start a line.
type Node struct {
	Title   string
	Details []string
	Shape   Shape
	Colour  canvas.Colour
}

// Edge joins two nodes, given by their index.
type Edge struct {
	From, To int
	Label    string
	Dashed   bool
	// Head and Tail put an arrow at To and at From.
	Head, Tail bool
}

// Graph is nodes and the edges between them.
type Graph struct {
	// Title heads its panel in a map.
	Title string
	Nodes []Node
	Edges []Edge
	// Sideways flows from left to right rather than downwards.
	Sideways bool
}

// Add returns the index of the node, which it adds unless it is there already.
func (g *Graph) Add(node Node) int {
	i := slices.IndexFunc(g.Nodes, func(n Node) bool { return n.Title == node.Title && slices.Equal(n.Details, node.Details) })
	if i < 0 {
		i, g.Nodes = len(g.Nodes), append(g.Nodes, node)
	}
	return i
}

// Outline describes the graph in lines of text, for where no picture is shown.
func (g Graph) Outline() []string {
	describe := func(n Node) string {
		if len(n.Details) == 0 {
			return n.Title
		}
		return n.Title + " (" + strings.Join(n.Details, ", ") + ")"
	}
	var lines []string
	for i, node := range g.Nodes {
		var leaving []string
		reached := false
		for _, edge := range g.Edges {
			if reached = reached || edge.To == i; edge.From == i {
				leaving = append(leaving, "  "+strings.TrimSpace(edge.Label+" -> ")+" "+describe(g.Nodes[edge.To]))
			}
		}
		if len(leaving) > 0 || !reached {
			lines = append(append(lines, describe(node)), leaving...)
		}
	}
	return lines
}
