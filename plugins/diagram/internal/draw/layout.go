package draw

import (
	"cmp"
	"slices"
)

const sweeps = 12

// slot is the room that a node, a label or a passing edge takes in a layer.
// Layers follow one another along the flow, and slots lie across it.
type slot struct {
	along, across float64 // its size
	layer         int
	at, middle    float64 // its centre, along and across
	before, after []*slot
}

// layout is a layered drawing, after Sugiyama. Nodes are in the even layers,
// and labels in the odd ones between them.
type layout struct {
	nodes []*slot
	// paths run with the flow, so backwards where reversed is set. A loop has none.
	paths    [][]*slot
	labels   []*slot
	reversed []bool
	layers   [][]*slot

	along, across float64
}

// arrange takes a slot with its size for each node, and for each edge's label.
func arrange(nodes []*slot, edges []Edge, labels []*slot, gapAlong, gapAcross float64) *layout {
	l := &layout{nodes: nodes, labels: labels, paths: make([][]*slot, len(edges))}
	l.rank(edges)
	for _, node := range nodes {
		l.put(node)
	}
	for i, edge := range edges {
		l.route(i, edge)
	}
	l.order()
	l.spread(gapAcross)
	for _, layer := range l.layers {
		var thickness float64
		for _, s := range layer {
			thickness = max(thickness, s.along)
		}
		for _, s := range layer {
			s.at = l.along + thickness/2
		}
		l.along += thickness + gapAlong
	}
	l.along -= gapAlong
	return l
}

func (l *layout) put(s *slot) {
	for len(l.layers) <= s.layer {
		l.layers = append(l.layers, nil)
	}
	l.layers[s.layer] = append(l.layers[s.layer], s)
}

func (l *layout) ends(i int, edge Edge) (first, last *slot) {
	if l.reversed[i] {
		return l.nodes[edge.To], l.nodes[edge.From]
	}
	return l.nodes[edge.From], l.nodes[edge.To]
}

// rank turns round the edges that close a cycle, and puts each node after all that lead to it.
func (l *layout) rank(edges []Edge) {
	l.reversed = make([]bool, len(edges))
	entered, left := make([]bool, len(l.nodes)), make([]bool, len(l.nodes))
	var visit func(node int)
	visit = func(node int) {
		entered[node] = true
		for i, edge := range edges {
			if edge.From == node && !entered[edge.To] {
				visit(edge.To)
			} else if edge.From == node && !left[edge.To] {
				l.reversed[i] = true
			}
		}
		left[node] = true
	}
	for node := range l.nodes {
		if !entered[node] {
			visit(node)
		}
	}
	for range l.nodes {
		for i, edge := range edges {
			if first, last := l.ends(i, edge); first != last {
				last.layer = max(last.layer, first.layer+2)
			}
		}
	}
}

func (l *layout) route(i int, edge Edge) {
	first, last := l.ends(i, edge)
	if first == last {
		return
	}
	path := []*slot{first}
	for layer := first.layer + 1; layer < last.layer; layer++ {
		s := &slot{}
		if layer == first.layer+1 {
			s = l.labels[i]
		}
		s.layer, path = layer, append(path, s)
		l.put(s)
	}
	path = append(path, last)
	for j := range path[1:] {
		path[j].after, path[j+1].before = append(path[j].after, path[j+1]), append(path[j+1].before, path[j])
	}
	l.paths[i] = path
}

// sweep visits the layers with the flow and against it in turn, giving the
// place that each slot would like: amid its neighbours in the layer just visited.
func (l *layout) sweep(visit func(layer []*slot, wanted map[*slot]float64)) {
	for round := range sweeps {
		layers, forwards := slices.Clone(l.layers), round%2 == 0
		if !forwards {
			slices.Reverse(layers)
		}
		for _, layer := range layers {
			wanted := map[*slot]float64{}
			for _, s := range layer {
				neighbours := s.after
				if forwards {
					neighbours = s.before
				}
				if wanted[s] = s.middle; len(neighbours) > 0 {
					wanted[s] = 0
				}
				for _, neighbour := range neighbours {
					wanted[s] += neighbour.middle / float64(len(neighbours))
				}
			}
			visit(layer, wanted)
		}
	}
}

// order untangles the edges.
func (l *layout) order() {
	number := func(layer []*slot) {
		for i, s := range layer {
			s.middle = float64(i)
		}
	}
	for _, layer := range l.layers {
		number(layer)
	}
	l.sweep(func(layer []*slot, wanted map[*slot]float64) {
		slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(wanted[a], wanted[b]) })
		number(layer)
	})
}

// spread straightens the edges, within the breadth of the broadest layer and a little more.
func (l *layout) spread(gap float64) {
	for _, layer := range l.layers {
		breadth := -gap
		for _, s := range layer {
			s.middle, breadth = breadth+gap+s.across/2, breadth+gap+s.across
		}
		l.across = max(l.across, breadth)
	}
	room := l.across * 1.25
	l.sweep(func(layer []*slot, wanted map[*slot]float64) { settle(layer, wanted, gap, room) })
	low, high := room, 0.0
	for _, s := range slices.Concat(l.layers...) {
		low, high = min(low, s.middle-s.across/2), max(high, s.middle+s.across/2)
	}
	for _, s := range slices.Concat(l.layers...) {
		s.middle -= low
	}
	l.across = high - low
}

// settle puts the slots as near as they can be to where they want to be
// without overlapping: neighbours that collide move on as one block.
func settle(layer []*slot, wanted map[*slot]float64, gap, room float64) {
	type block struct {
		sum   float64
		count int
	}
	shift := func(b block) float64 { return b.sum / float64(b.count) }
	var blocks []block
	packed, breadth := make([]float64, len(layer)), -gap
	for i, s := range layer {
		packed[i], breadth = breadth+gap+s.across/2, breadth+gap+s.across
		blocks = append(blocks, block{wanted[s] - packed[i], 1})
		for n := len(blocks); n > 1 && shift(blocks[n-2]) > shift(blocks[n-1]); n-- {
			blocks = append(blocks[:n-2], block{blocks[n-2].sum + blocks[n-1].sum, blocks[n-2].count + blocks[n-1].count})
		}
	}
	i := 0
	for _, b := range blocks {
		for range b.count {
			layer[i].middle = packed[i] + min(max(shift(b), 0), room-breadth)
			i++
		}
	}
}
