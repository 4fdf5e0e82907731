// Package diagram is the plugin's surface: /map and the diagram tool.
package diagram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/diagram/internal/draw"
	"github.com/pipe-chatops/pipe/plugins/diagram/internal/infra"
	"github.com/pipe-chatops/pipe/plugins/diagram/internal/mermaid"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	maxPictures = 6
	// A person's outline stays short beside the pictures; a model's is all that it sees.
	personLines = 40
	modelLines  = 300
)

// Plugin returns the diagram plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "diagram",
		Description: "Draws the server's map, and flowcharts",
		Grants:      sdk.Grants{Actions: []sdk.Kind{sdk.KindInspect}, Lists: []sdk.List{sdk.ListTargets}},
		Commands: []sdk.Command{{
			Name: "map", Usage: "[title]", Help: "Draw domains, containers, services and ports", Immediate: true,
			Run: func(ctx context.Context, call *sdk.Call) (sdk.Reply, error) {
				return drawMap(ctx, call, call.Text, personLines)
			},
		}},
		Tools: []sdk.Tool{sdk.NewTool("diagram", "Send the person a picture: the map of this server, which also comes back as text, or a Mermaid flowchart of your own.", diagram)},
	}
}

type diagramArgs struct {
	Kind   string `json:"kind,omitempty" jsonschema:"infra for the map, or mermaid"`
	Source string `json:"source,omitempty" jsonschema:"for mermaid: a flowchart, best under 20 nodes; no other diagram types"`
	Title  string `json:"title,omitempty"`
}

func diagram(ctx context.Context, call *sdk.Call, args diagramArgs) (sdk.Reply, error) {
	switch {
	case args.Source == "" && (args.Kind == "infra" || args.Kind == ""):
		return drawMap(ctx, call, args.Title, modelLines)
	case args.Kind != "mermaid" && args.Kind != "":
		return sdk.Reply{}, errors.New("give the kind infra without a source, or the kind mermaid with one")
	}
	graph, err := mermaid.Parse(args.Source)
	if err != nil {
		return sdk.Reply{}, err
	}
	picture, err := draw.Flowchart(args.Title, graph)
	if err != nil {
		return sdk.Reply{}, err
	}
	return sdk.Reply{
		Text:  fmt.Sprintf("The person has been sent the picture, with %d nodes and %d links. Do not repeat its source.", len(graph.Nodes), len(graph.Edges)),
		Files: []sdk.File{{Name: "diagram.png", MIME: "image/png", Data: picture}},
	}, nil
}

func drawMap(ctx context.Context, call *sdk.Call, title string, maxLines int) (sdk.Reply, error) {
	var notes []string
	// Without a name the map is still worth having, and with no targets there is no list.
	host, _ := server.QueryHost.Ask(ctx, call)
	targets, _ := server.QueryTargets.Ask(ctx, call)
	sites := ask(ctx, call, server.QuerySites, &notes)
	panels := infra.Panels(infra.Server{
		Sites: sites.Sites, Targets: targets, Containers: ask(ctx, call, server.QueryContainers, &notes),
		Units: ask(ctx, call, server.QueryUnits, &notes), Ports: ask(ctx, call, server.QueryPorts, &notes),
	})
	notes = append(notes, sites.Problems...)
	if len(panels) == 0 {
		notes = append(notes, "There is nothing to draw: no site, container, service or listening port was found.")
	}
	pictures, complete, err := draw.Pages(cmp.Or(strings.TrimSpace(title), host.Name, "This server"), panels, infra.Legend(), maxPictures)
	if err != nil {
		return sdk.Reply{}, err
	}
	if !complete {
		notes = append(notes, fmt.Sprintf("The map ends after %d pictures, and leaves the rest out.", maxPictures))
	}
	reply := sdk.Reply{Text: sdk.Escape(strings.Join(notes, " ")), Verbatim: outline(panels, maxLines)}
	for i, picture := range pictures {
		reply.Files = append(reply.Files, sdk.File{Name: fmt.Sprintf("map-%d.png", i+1), MIME: "image/png", Data: picture})
	}
	return reply, nil
}

// ask notes a failure, so that a part that is missing is not taken for empty.
func ask[Answer any](ctx context.Context, call *sdk.Call, query server.Query[Answer], notes *[]string) Answer {
	answer, err := query.Ask(ctx, call)
	if err != nil {
		*notes = append(*notes, fmt.Sprintf("The %s are missing (%v).", query, err))
	}
	return answer
}

func outline(panels []draw.Graph, limit int) string {
	var lines []string
	for i, panel := range panels {
		if i == 0 || panel.Title != panels[i-1].Title {
			lines = append(lines, panel.Title)
		}
		for _, line := range panel.Outline() {
			lines = append(lines, "  "+line)
		}
	}
	if len(lines) > limit {
		lines = append(lines[:limit], fmt.Sprintf("and %d more lines", len(lines)-limit))
	}
	return strings.Join(lines, "\n")
}
