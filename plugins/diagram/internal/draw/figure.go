package draw

import (
	"cmp"
	"math"
	"slices"

	"github.com/fogleman/gg"

	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
)

const (
	halfTurn   = math.Pi
	arrowSize  = 16
	nodeGap    = 22
	layerGap   = 44
	labelWidth = 140
)

// figure is a graph, measured and laid out.
type figure struct {
	Graph
	*layout
	cards, captions []card
	width, height   float64
}

// newFigure makes nodes up to nodeWidth wide. In a uniform figure, which must
// be sideways, all nodes are that wide, so that columns line up between figures.
func newFigure(ruler *canvas.Canvas, graph Graph, nodeWidth float64, uniform bool) figure {
	f := figure{Graph: graph}
	sized := func(c card) *slot {
		if graph.Sideways {
			return &slot{along: c.width, across: c.height}
		}
		return &slot{along: c.height, across: c.width}
	}
	var nodes, labels []*slot
	for i, node := range graph.Nodes {
		for _, edge := range graph.Edges {
			if edge.From == i && edge.To == i {
				node.Details = append(slices.Clip(node.Details), "repeats "+edge.Label)
			}
		}
		c := nodeCard(ruler, node, nodeWidth)
		if uniform {
			c.width = nodeWidth
		}
		f.cards, nodes = append(f.cards, c), append(nodes, sized(c))
	}
	for _, edge := range graph.Edges {
		c := labelCard(ruler, edge.Label, labelWidth)
		label := sized(c)
		if uniform {
			label.along = labelWidth
		}
		f.captions, labels = append(f.captions, c), append(labels, label)
	}
	f.layout = arrange(nodes, graph.Edges, labels, layerGap, nodeGap)
	size := f.point(f.along, f.across)
	f.width, f.height = size.X, size.Y
	return f
}

func (f figure) point(along, across float64) gg.Point {
	if f.Sideways {
		return gg.Point{X: along, Y: across}
	}
	return gg.Point{X: across, Y: along}
}

func (f figure) paint(on *canvas.Canvas, left, top float64) {
	on.Push()
	defer on.Pop()
	on.Translate(left, top)
	for i, path := range f.paths {
		if path != nil {
			f.paintEdge(on, i, path)
		}
	}
	for i, s := range f.labels {
		if centre := f.point(s.at, s.middle); f.paths[i] != nil {
			f.captions[i].paintLabel(on, centre.X, centre.Y)
		}
	}
	for i, s := range f.nodes {
		centre := f.point(s.at, s.middle)
		f.cards[i].paintNode(on, centre.X, centre.Y)
	}
}

// port spreads the edges that meet one side of a node along it, in the order of where they go.
func port(node *slot, side []*slot, other *slot) float64 {
	sorted := slices.SortedFunc(slices.Values(side), func(a, b *slot) int { return cmp.Compare(a.middle, b.middle) })
	step := min(2*arrowSize, 0.6*node.across/float64(len(side)))
	return node.middle + step*(float64(slices.Index(sorted, other))-float64(len(side)-1)/2)
}

// reach is half the thickness of the slot's layer. Edges run straight within
// it and bend only between layers, so that they cross no node.
func (f figure) reach(s *slot) float64 {
	return slices.MaxFunc(f.layers[s.layer], func(a, b *slot) int { return cmp.Compare(a.along, b.along) }).along / 2
}

func (f figure) labelBetween(layer int, a, b float64) bool {
	return slices.ContainsFunc(f.layers[layer], func(label *slot) bool {
		return label.across > 0 && label.middle+label.across/2+arrowSize > min(a, b) && label.middle-label.across/2-arrowSize < max(a, b)
	})
}

func (f figure) paintEdge(on *canvas.Canvas, i int, path []*slot) {
	first, last, edge := path[0], path[len(path)-1], f.Edges[i]
	if f.reversed[i] {
		edge.Head, edge.Tail = edge.Tail, edge.Head
	}
	start, end := port(first, first.after, path[1]), port(last, last.before, path[len(path)-2])
	lineTo := func(along, across float64) { p := f.point(along, across); on.LineTo(p.X, p.Y) }
	lineTo(first.at+first.along/2, start)
	along, across := first.at+f.reach(first), start
	lineTo(along, across)
	for j, s := range path[1:] {
		if s.layer%2 == 1 && s.across == 0 && !f.labelBetween(s.layer, across, path[j+2].middle) {
			continue // With no label to pass through or round, one long bend is smoother.
		}
		next, nextAcross := s.at-f.reach(s), s.middle
		if s == last {
			// Nearly straight looks like a mistake.
			if slack := math.Abs(across - end); slack < arrowSize/2 || len(last.before) == 1 && slack < last.across/4 {
				end = across
			}
			next, nextAcross = next-arrowSize, end
		}
		a, b, c := f.point((along+next)/2, across), f.point((along+next)/2, nextAcross), f.point(next, nextAcross)
		on.CubicTo(a.X, a.Y, b.X, b.Y, c.X, c.Y)
		if along, across = s.at+f.reach(s), nextAcross; s == last {
			along = s.at - s.along/2 - 2
		}
		lineTo(along, across)
	}
	if edge.Dashed {
		on.SetDash(10, 9)
	}
	on.SetColor(canvas.Muted)
	on.SetLineWidth(3)
	on.Stroke()
	on.SetDash()
	arrow := func(tip, across, direction float64) {
		lineTo(tip, across)
		lineTo(tip-direction*arrowSize, across-arrowSize/2)
		lineTo(tip-direction*arrowSize, across+arrowSize/2)
		on.Fill()
	}
	if edge.Head {
		arrow(last.at-last.along/2-1, end, 1)
	}
	if edge.Tail {
		arrow(first.at+first.along/2+1, start, -1)
	}
}
