package mermaid

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/diagram/internal/draw"
	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
)

// nodes reads one node, or several joined by "&", and returns what follows.
func (p *parser) nodes(text string) (nodes []int, rest string, err error) {
	for more := true; more; text, more = strings.CutPrefix(text, "&") {
		var node int
		if node, text, err = p.node(strings.TrimSpace(text)); err != nil {
			return nil, "", err
		}
		nodes = append(nodes, node)
	}
	return nodes, text, nil
}

func (p *parser) node(text string) (index int, rest string, err error) {
	id := syntax().id.FindString(text)
	if id == "" {
		return 0, "", fmt.Errorf("expected a node such as A[text] at %.30q", text)
	}
	index, known := p.ids[id]
	if !known {
		if index = len(p.graph.Nodes); index == maxNodes {
			return 0, "", fmt.Errorf("there are over %d nodes; draw less at a time", maxNodes)
		}
		// A link to a subgraph leads to a node that stands for it.
		p.ids[id] = index
		p.graph.Nodes = append(p.graph.Nodes, draw.Node{Title: cmp.Or(p.subgraphs[id].title, id), Colour: cmp.Or(p.subgraphs[id].colour, canvas.Blue)})
	}
	if _, placed := p.member[index]; !placed && len(p.open) > 0 {
		p.member[index] = p.open[len(p.open)-1]
	}
	if rest, err = describe(&p.graph.Nodes[index], text[len(id):]); err != nil {
		return 0, "", fmt.Errorf("node %s: %w", id, err)
	}
	if class, styled := strings.CutPrefix(rest, ":::"); styled {
		rest = class[len(syntax().id.FindString(class)):]
	}
	return index, strings.TrimSpace(rest), nil
}

// describe reads a node's brackets and text, if text starts with some.
func describe(node *draw.Node, text string) (rest string, err error) {
	brackets := []struct {
		open, close string
		shape       draw.Shape
	}{
		{"(((", ")))", draw.Pill}, {"((", "))", draw.Pill}, {"([", "])", draw.Pill}, {"[(", ")]", draw.Store}, {"[[", "]]", draw.Box},
		{"{{", "}}", draw.Decision}, {"{", "}", draw.Decision}, {"(", ")", draw.Pill}, {"[", "]", draw.Box}, {">", "]", draw.Box},
	}
	for _, b := range brackets {
		inside, opened := strings.CutPrefix(strings.TrimSpace(text), b.open)
		if !opened {
			continue
		}
		quoted := 0
		if strings.HasPrefix(inside, `"`) {
			quoted = strings.IndexByte(inside[1:], '"') + 1
		}
		end := strings.Index(inside[quoted:], b.close)
		if end < 0 {
			return "", fmt.Errorf("%s has no closing %s on its line", b.open, b.close)
		}
		label := inside[:quoted+end]
		if n := len(label); n > 2 && strings.Contains(`/\`, label[:1]) && strings.Contains(`/\`, label[n-1:]) {
			label = label[1 : n-1] // a parallelogram
		}
		all := lines(label)
		node.Title, node.Details, node.Shape = all[0], all[1:], b.shape
		return inside[quoted+end+len(b.close):], nil
	}
	return text, nil
}
