package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

type directoryArgs struct {
	Operation   string `json:"operation" jsonschema:"list, add (also to correct an entry), remove, or scan for repositories, compose projects and applications"`
	Path        string `json:"path,omitempty" jsonschema:"absolute"`
	Kind        string `json:"kind,omitempty" jsonschema:"repo, compose, app, site, config, logs, data or backup; a backup is watched and alerts when it gets old"`
	Description string `json:"description,omitempty"`
	Remote      string `json:"remote,omitempty" jsonschema:"a repository's origin"`
}

func (m Memory) directoryTool() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "directory", Group: toolGroup,
		Description: "Keep DIRECTORY, the list of this server's important paths that is shown in every later conversation.",
	}, func(ctx context.Context, call action.Call, args directoryArgs) (action.Reply, error) {
		switch args.Operation {
		case "list":
			text, err := m.directoryText()
			return action.Reply{Text: cmp.Or(text, "DIRECTORY is empty.")}, err
		case "add":
			return addPlaces(ctx, call, []place{{args.Path, strings.ToLower(args.Kind), args.Description, withoutCredentials(args.Remote)}})
		case "remove":
			return call.Do(ctx, change(directoryRegistry, "remove", args.Path, "")), nil
		case "scan":
			return m.scan(ctx, call)
		default:
			return action.Reply{}, fmt.Errorf("unknown operation %q: use list, add, remove or scan", args.Operation)
		}
	})
}

func (m Memory) directoryCommand(ctx context.Context, call action.Call) (action.Reply, error) {
	switch word, path, _ := strings.Cut(call.Text, " "); {
	case word == "scan" && path == "":
		return m.scan(ctx, call)
	case word == "remove" && path != "":
		return call.Do(ctx, change(directoryRegistry, "remove", strings.TrimSpace(path), "")), nil
	case word != "":
		return action.Reply{}, errors.New("Use /directory, /directory scan or /directory remove PATH. To add a path, tell Pipe what is there.")
	}
	text, err := m.directoryText()
	if text == "" {
		return action.Reply{Text: "DIRECTORY is empty. `/directory scan` looks for repositories, compose projects and applications."}, err
	}
	return action.Reply{Text: "**DIRECTORY**", Verbatim: text}, nil
}

func addPlaces(ctx context.Context, call action.Call, places []place) (action.Reply, error) {
	content, err := json.Marshal(places)
	if err != nil {
		return action.Reply{}, err
	}
	return call.Do(ctx, change(directoryRegistry, "add", "", string(content))), nil
}

// scan adds what is new, and leaves alone what people have described.
func (m Memory) scan(ctx context.Context, call action.Call) (action.Reply, error) {
	if !call.Session.Actor().IsAdmin() {
		return action.Reply{}, errors.New("Only an admin can change Pipe's memory.")
	}
	reply := call.Do(ctx, action.One(action.Action{Inspect: &action.Inspect{Query: ScanQuery}}))
	if reply.Outcome.Status != action.Done {
		return reply, nil
	}
	var found findings
	known, err := m.places()
	if err := cmp.Or(err, json.Unmarshal(reply.Outcome.Last().Data, &found)); err != nil {
		return action.Reply{}, err
	}
	fresh := slices.DeleteFunc(found.Places, func(p place) bool { return known[p.Path] != place{} })
	if room := max(maxPlaces-len(known), 0); len(fresh) > room {
		found.Gaps = append(found.Gaps, fmt.Sprintf("DIRECTORY is full, so %d paths were left out.", len(fresh)-room))
		fresh = fresh[:room]
	}
	var lines []string
	for _, p := range fresh {
		lines = append(lines, p.String())
	}
	if reply = (action.Reply{}); len(fresh) > 0 {
		reply, err = addPlaces(ctx, call, fresh)
	}
	reply.Text = fmt.Sprintf("New paths found: %d.", len(fresh))
	reply.Verbatim = strings.Join(append(lines, found.Gaps...), "\n")
	return reply, err
}
