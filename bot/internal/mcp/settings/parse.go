package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// written is a server in the spellings of other MCP clients.
type written struct {
	Server
	Type      string `json:"type"`
	HTTPURL   string `json:"httpUrl"`
	ServerURL string `json:"serverUrl"`
	Disabled  bool   `json:"disabled"`
	// Description is for the reader of the JSON.
	Description string `json:"description"`
}

// Decode reads one server's JSON. The result still has to be checked.
func Decode(content []byte) (Server, error) {
	var w written
	// An ignored field could be a restriction that the person relies on.
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&w); err != nil {
		return Server{}, fmt.Errorf("%w; a server has url and headers, or command or image with args, env and state, and may have askAlways", err)
	}
	w.URL = cmp.Or(w.URL, w.HTTPURL, w.ServerURL)
	switch {
	case w.Disabled:
		return Server{}, errors.New("it is marked as disabled; leave out the server or the mark")
	case w.Type == "sse":
		return Server{}, errors.New("Pipe does not speak the older SSE transport; use the server's streamable HTTP address, which usually ends in /mcp")
	case w.Command == "docker":
		return w.fromDockerRun()
	default:
		return w.Server, nil
	}
}

// Parse reads what a person gives to add: the usual {"mcpServers": {...}}, or
// after a name one server's JSON, an address or a command line.
func Parse(name, text string) (map[string]Server, error) {
	text = strings.TrimSpace(strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), "`"), "json"))
	entries, err := split(name, text)
	if err != nil {
		return nil, err
	}
	servers := map[string]Server{}
	for given, entry := range entries {
		name := strings.ToLower(strings.NewReplacer("_", "-", " ", "-", ".", "-").Replace(given))
		if err := CheckName(name); err != nil {
			return nil, err
		}
		if _, twice := servers[name]; twice {
			return nil, fmt.Errorf("two of the servers would be named %s", name)
		}
		if servers[name], err = Decode(entry); err != nil {
			return nil, fmt.Errorf("%s cannot be added: %w", name, err)
		}
	}
	return servers, nil
}

func split(name, text string) (map[string]json.RawMessage, error) {
	words := strings.Fields(text)
	switch {
	case len(words) == 0:
		return nil, errors.New("give the server's JSON, address or command line")
	case text[0] == '{':
	case len(words) == 1 && strings.Contains(text, "://"):
		return map[string]json.RawMessage{name: Server{URL: text}.Encode()}, nil
	default:
		return map[string]json.RawMessage{name: Server{Command: words[0], Args: words[1:]}.Encode()}, nil
	}
	var document struct{ MCPServers, Servers map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		return nil, fmt.Errorf("that is not valid JSON (%w); check for curly quotes and trailing commas", err)
	}
	entries := document.MCPServers
	if len(entries) == 0 {
		entries = document.Servers
	}
	switch {
	case name == "" && len(entries) == 0:
		return nil, errors.New(`the JSON names no server: put a name before it, or write {"mcpServers": {"NAME": {...}}}`)
	case len(entries) == 0:
		return map[string]json.RawMessage{name: []byte(text)}, nil
	case name != "" && len(entries) == 1:
		for _, entry := range entries {
			return map[string]json.RawMessage{name: entry}, nil
		}
	}
	return entries, nil
}
