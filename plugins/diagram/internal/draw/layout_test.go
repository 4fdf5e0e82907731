package draw

import (
	"testing"

	"pgregory.net/rapid"
)

func TestNothingOverlapsOrLeavesThePicture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.Custom(func(t *rapid.T) *slot {
			return &slot{along: float64(rapid.IntRange(0, 200).Draw(t, "along")), across: float64(rapid.IntRange(0, 200).Draw(t, "across"))}
		})
		nodes := rapid.SliceOfN(size, 1, 12).Draw(t, "nodes")
		index := rapid.IntRange(0, len(nodes)-1)
		edges := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Edge { return Edge{From: index.Draw(t, "from"), To: index.Draw(t, "to")} }), 0, 20).Draw(t, "edges")
		const gap, rounding = 10, 1e-6
		l := arrange(nodes, edges, rapid.SliceOfN(size, len(edges), len(edges)).Draw(t, "labels"), gap, gap)
		for _, layer := range l.layers {
			free := 0.0
			for _, s := range layer {
				if s.middle-s.across/2 < free-rounding || s.middle+s.across/2 > l.across+rounding || s.at+s.along/2 > l.along+rounding {
					t.Fatalf("%+v is out of place in a picture of %g by %g", *s, l.along, l.across)
				}
				free = s.middle + s.across/2 + gap
			}
		}
		for i, path := range l.paths {
			for j := 1; j < len(path); j++ {
				if path[j].layer != path[j-1].layer+1 {
					t.Fatalf("edge %+v jumps from layer %d to %d", edges[i], path[j-1].layer, path[j].layer)
				}
			}
		}
	})
}
