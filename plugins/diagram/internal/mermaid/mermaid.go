// Package mermaid reads the part of Mermaid's flowchart language that Pipe
// draws: nodes, shapes, links and their labels. Styling is ignored, and a
// subgraph becomes a colour and a caption on each of its nodes.
package mermaid

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/plugins/diagram/internal/draw"
	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
)

// More than this cannot be read on a phone.
const (
	maxSource = 20_000
	maxNodes  = 60
	maxEdges  = 120
)

type grammar struct{ statement, header, id, link, labelledLink, subgraph, markup *regexp.Regexp }

var syntax = sync.OnceValue(func() grammar {
	const label = `\s*(?:\|([^|]*)\|)?\s*`
	return grammar{
		statement:    regexp.MustCompile(`(?:"[^"]*"|[&#]\w+;|[^;])+`),
		header:       regexp.MustCompile(`^(?:flowchart|graph)(?:\s+(TB|TD|BT|LR|RL))?$`),
		id:           regexp.MustCompile(`^[\pL\pN_]+(?:[-./][\pL\pN_]+)*`),
		link:         regexp.MustCompile(`^(<?(?:-{2,}>|={2,}>|-{2,}[ox]\b|-{3,}|={3,}|-\.+->?|~{3,}))` + label),
		labelledLink: regexp.MustCompile(`^(<?(?:--|==|-\.))\s*(.+?)\s*(-{2,}>|={2,}>|-{3,}|={3,}|\.+->?)\s*`),
		subgraph:     regexp.MustCompile(`^subgraph\s+(?:(\S+?)\s*\[(.*)\]|(.+))$`),
		markup:       regexp.MustCompile("(?i)</?(?:b|i|u|em|strong|small|code)>|\\*\\*|`|\\bfa[bs]?:fa-[\\w-]+"),
	}
})

type group struct {
	title  string
	colour canvas.Colour
}

type parser struct {
	graph draw.Graph
	ids   map[string]int
	// open holds the subgraphs around the statement, and member each node's.
	open      []group
	member    map[int]group
	subgraphs map[string]group
}

// Parse reads a flowchart. Its errors name the line, and say what to write.
func Parse(source string) (draw.Graph, error) {
	if len(source) > maxSource {
		return draw.Graph{}, fmt.Errorf("the source is over %d characters; draw less at a time", maxSource)
	}
	p := &parser{ids: map[string]int{}, member: map[int]group{}, subgraphs: map[string]group{}}
	started, frontMatter := false, false
	for i, line := range strings.Split(source, "\n") {
		line = strings.TrimSpace(line)
		if line == "---" && !started {
			frontMatter = !frontMatter
		}
		if frontMatter || line == "---" || strings.HasPrefix(line, "%%") || strings.HasPrefix(line, "```") {
			continue
		}
		for _, statement := range syntax().statement.FindAllString(line, -1) {
			read := p.statement
			if !started {
				read, started = p.header, true
			}
			if err := read(strings.TrimSpace(statement)); err != nil {
				return draw.Graph{}, fmt.Errorf("line %d: %w", i+1, err)
			}
		}
	}
	if len(p.graph.Nodes) == 0 {
		return draw.Graph{}, errors.New(`there is nothing to draw; write "flowchart TD" and then lines such as A[App] --> B[(Database)]`)
	}
	for i, g := range p.member {
		p.graph.Nodes[i].Colour, p.graph.Nodes[i].Details = g.colour, append(p.graph.Nodes[i].Details, "in "+g.title)
	}
	return p.graph, nil
}

func (p *parser) header(text string) error {
	match := syntax().header.FindStringSubmatch(text)
	if match == nil {
		return fmt.Errorf(`only flowcharts can be drawn: start with "flowchart TD" or "flowchart LR", not %.30q`, text)
	}
	p.graph.Sideways = match[1] == "LR" || match[1] == "RL"
	return nil
}

func (p *parser) statement(text string) error {
	keyword, _, _ := strings.Cut(text, " ")
	switch subgraph := syntax().subgraph.FindStringSubmatch(text); {
	case subgraph != nil:
		hues := []canvas.Colour{canvas.Green, canvas.Purple, canvas.Orange, canvas.Muted}
		g := group{title: strings.Join(lines(subgraph[2]+subgraph[3]), " "), colour: hues[len(p.subgraphs)%len(hues)]}
		p.subgraphs[subgraph[1]+subgraph[3]], p.open = g, append(p.open, g)
	case text == "end":
		p.open = p.open[:max(len(p.open)-1, 0)]
	case !slices.Contains([]string{"", "direction", "style", "class", "classDef", "linkStyle", "click"}, keyword):
		return p.chain(text)
	}
	return nil
}

// chain reads nodes joined by links, as in "A & B --> C -.-> D".
func (p *parser) chain(text string) error {
	from, text, err := p.nodes(text)
	for err == nil && text != "" && !strings.HasPrefix(text, "%%") {
		var arrow, label string
		if match := syntax().link.FindStringSubmatch(text); match != nil {
			arrow, label, text = match[1], match[2], text[len(match[0]):]
		} else if match := syntax().labelledLink.FindStringSubmatch(text); match != nil {
			arrow, label, text = match[1]+match[3], match[2], text[len(match[0]):]
		} else {
			return fmt.Errorf("expected a link such as --> at %.30q; put quotes round text that holds brackets", text)
		}
		edge := draw.Edge{
			Label: strings.Join(lines(label), " "), Dashed: strings.Contains(arrow, "."),
			Head: strings.ContainsAny(arrow, ">ox"), Tail: arrow[0] == '<',
		}
		var to []int
		to, text, err = p.nodes(text)
		if len(p.graph.Edges)+len(from)*len(to) > maxEdges {
			return fmt.Errorf("there are over %d links; draw less at a time", maxEdges)
		}
		for _, edge.From = range from {
			for _, edge.To = range to {
				if arrow[0] != '~' {
					p.graph.Edges = append(p.graph.Edges, edge)
				}
			}
		}
		from = to
	}
	return err
}

// lines reduces Mermaid's text to plain lines. There is always one.
func lines(text string) []string {
	text = syntax().markup.ReplaceAllString(strings.Trim(strings.TrimSpace(text), `"`), "")
	breaks := strings.NewReplacer("<br>", "\n", "<br/>", "\n", "<br />", "\n", `\n`, "\n", "#quot;", `"`)
	all := strings.Split(html.UnescapeString(breaks.Replace(text)), "\n")
	for i, line := range all {
		all[i] = strings.TrimSpace(line)
	}
	return all[:min(len(all), 6)]
}
