package mermaid

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pipe-chatops/pipe/plugins/diagram/internal/draw"
)

func TestParse(t *testing.T) {
	for source, want := range map[string]string{
		"graph LR; a-->b; b---c":                                                        "a|  -> b|b|  -> c",
		"```mermaid\nflowchart\n%% note\nweb-1 --> db.main\n```":                        "web-1|  -> db.main",
		"---\ntitle: x\n---\ngraph TD\nA & B ==> C":                                     "A|  -> C|B|  -> C",
		"graph TD\nA[\"a [b]; c\"] -- uses --> B[(db<br/>main)]:::x\nstyle A fill:#f00": "a [b]; c|  uses -> db (main)",
		"graph TD\nA{ok?} -->|\"yes\"| B([<b>R&amp;D</b>])\nA -. no .-> C[/retry/]":     "ok?|  yes -> R&D|  no -> retry",
		"graph TD\nsubgraph s [Back end]\nA\nend\nB --> A\nB ~~~ C":                     "B|  -> A (in Back end)|C",
	} {
		graph, err := Parse(source)
		if got := strings.Join(graph.Outline(), "|"); err != nil || got != want {
			t.Errorf("%s\ngot %q, %v\nwant %q", source, got, err, want)
		}
	}
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	many := "graph TD"
	for i := range maxNodes + 1 {
		many += fmt.Sprint("\nn", i)
	}
	for source, want := range map[string]string{
		"pie":                "line 1: only flowcharts",
		"graph TD\nA[open":   "line 2: node A: [ has no closing ]",
		"graph TD\n\nA -> B": "line 3: expected a link",
		"graph TD\nA -->":    "line 2: expected a node",
		many:                 "over 60 nodes",
		"graph TD\nA" + strings.Repeat(" --> A", maxEdges+1): "over 120 links",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", source, err, want)
		}
	}
}

func FuzzWhatParsesCanBeDrawn(f *testing.F) {
	f.Add("graph LR\nA-->A\nA<-->B\nB-->|x|A\nC[]\nsubgraph s\nD((d))\nend")
	f.Fuzz(func(t *testing.T, source string) {
		graph, err := Parse(source)
		if err != nil {
			return
		}
		if picture, err := draw.Flowchart("", graph); len(picture) == 0 && err == nil {
			t.Error("neither a picture nor an error")
		}
	})
}
