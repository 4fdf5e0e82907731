package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/chat"
	"github.com/pipe-chatops/pipe/bot/internal/gate/executor"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	directoryRegistry = "directory"
	directoryFile     = "memory/DIRECTORY.toml"
	maxPlaces         = 200
	maxPlaceText      = 200
	maxDirectoryBrief = 3_000
)

// place is one entry: a table of the file, named by its path.
type place struct {
	Path        string `json:"path" toml:"-"`
	Kind        string `json:"kind" toml:"kind"`
	Description string `json:"description,omitempty" toml:"description,omitempty"`
	Remote      string `json:"remote,omitempty" toml:"remote,omitempty"`
}

func (p place) check() error {
	if !path.IsAbs(p.Path) {
		return fmt.Errorf("%.80q is not an absolute path.", p.Path)
	}
	if p.Kind == "" || len(p.Kind) > 16 || strings.Trim(p.Kind, "abcdefghijklmnopqrstuvwxyz") != "" {
		return errors.New("The kind must be one lower-case word, such as repo, compose, app, site, config, logs, data or backup.")
	}
	for _, text := range []string{p.Path, p.Description, p.Remote} {
		if length(text) > maxPlaceText || chat.Visible(text) != text || strings.Contains(text, "\n") {
			return fmt.Errorf("A path, a description and a remote must each be one line of at most %d visible characters.", maxPlaceText)
		}
	}
	return nil
}

func (p place) String() string {
	line := strings.TrimSuffix(p.Path+" ("+p.Kind+"): "+p.Description, ": ")
	if p.Remote != "" {
		line += ", from " + p.Remote
	}
	return line
}

func (m Memory) places() (map[string]place, error) {
	places := map[string]place{}
	text, err := m.read(directoryFile)
	if err != nil {
		return nil, err
	}
	if _, err := toml.Decode(text, &places); err != nil {
		return nil, fmt.Errorf("%s in the data directory is damaged; mend or delete it: %w", directoryFile, err)
	}
	return places, nil
}

// sorted also strips the remotes that someone has entered by hand.
func (m Memory) sorted() ([]place, error) {
	places, err := m.places()
	list := make([]place, 0, len(places))
	for at, p := range places {
		p.Path, p.Remote = at, withoutCredentials(p.Remote)
		list = append(list, p)
	}
	slices.SortFunc(list, func(a, b place) int { return strings.Compare(a.Path, b.Path) })
	return list, err
}

// Places answers server.QueryDirectory.
func (m Memory) Places(context.Context, action.Actor, json.RawMessage) (json.RawMessage, error) {
	places, err := m.sorted()
	if err != nil {
		return nil, err
	}
	answer := make([]server.Place, len(places))
	for i, p := range places {
		answer[i] = server.Place{Path: p.Path, Kind: p.Kind, Description: p.Description}
	}
	return json.Marshal(answer)
}

func (m Memory) directoryText() (string, error) {
	places, err := m.sorted()
	lines := make([]string, len(places))
	for i, p := range places {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n"), err
}

func (m Memory) directoryBrief(action.Actor) (string, error) {
	text, err := m.directoryText()
	if len(text) > maxDirectoryBrief {
		text = text[:strings.LastIndex(text[:maxDirectoryBrief], "\n")+1] + "[The directory tool lists the rest.]"
	}
	return text, err
}

// editDirectory removes the path in the key, or adds the places in the content.
func (m Memory) editDirectory(_ context.Context, _ action.Actor, change action.Registry) (executor.Edit, error) {
	places, err := m.places()
	if err != nil {
		return executor.Edit{}, err
	}
	var added []place
	switch {
	case change.Operation == "remove":
		if _, known := places[path.Clean(change.Key)]; !known {
			return executor.Edit{}, fmt.Errorf("%.80q is not in DIRECTORY. /directory lists what is.", change.Key)
		}
		delete(places, path.Clean(change.Key))
	case change.Operation != "add" || json.Unmarshal([]byte(change.Content), &added) != nil:
		return executor.Edit{}, errors.New("DIRECTORY takes a list of places to add, or a path to remove.")
	}
	for _, p := range added {
		if err := p.check(); err != nil {
			return executor.Edit{}, err
		}
		old := places[path.Clean(p.Path)]
		p.Description, p.Remote = cmp.Or(p.Description, old.Description), withoutCredentials(cmp.Or(p.Remote, old.Remote))
		places[path.Clean(p.Path)] = p
	}
	if len(added) > 0 && len(places) > maxPlaces {
		return executor.Edit{}, fmt.Errorf("DIRECTORY holds at most %d paths. Remove some first.", maxPlaces)
	}
	var content strings.Builder
	encoder := toml.NewEncoder(&content)
	encoder.Indent = ""
	err = encoder.Encode(places)
	return executor.Edit{File: directoryFile, Content: []byte(content.String()), Summary: notice + "edit " + directoryFile, Minor: true}, err
}

// withoutCredentials drops the user, password and query of a remote's address.
// It does not parse the address, since a password need not be validly escaped.
func withoutCredentials(remote string) string {
	scheme, rest, isURL := strings.Cut(remote, "://")
	if !isURL {
		scheme, rest = "", remote
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 && (isURL || rest[:at] != "git") {
		rest = rest[at+1:]
	}
	if query := strings.IndexAny(rest, "?#"); query >= 0 {
		rest = rest[:query]
	}
	return strings.TrimPrefix(scheme+"://"+rest, "://")
}
