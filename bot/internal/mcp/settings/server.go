// Package settings reads and checks what describes an MCP server, whether it
// comes from a person, a model, the catalogue or a file.
//
// A server that passes can only be reached over HTTP or run in a hardened
// container, and holds no secret but by reference.
package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Server has exactly one of URL, Command and Image. The values of URL, Headers,
// Args and Env may hold ${MCP_*} references.
type Server struct {
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	// Command is npx or uvx.
	Command string            `json:"command,omitempty"`
	Image   string            `json:"image,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// State gives the container a volume.
	State bool `json:"state,omitempty"`

	// AskAlways takes the server's word for nothing. AutoApprove names the
	// tools with which an add-on signs in.
	AskAlways   bool     `json:"askAlways,omitempty"`
	AutoApprove []string `json:"autoApprove,omitempty"`
}

// Encode returns the server as its file holds it.
func (s Server) Encode() []byte {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(s) // It holds only strings and booleans.
	return []byte(out.String())
}

// Hash changes with any setting.
func (s Server) Hash() string {
	sum := sha256.Sum256(s.Encode())
	return hex.EncodeToString(sum[:])
}

// String says in a line what runs, or where.
func (s Server) String() string {
	return strings.Join(append([]string{s.URL + s.Command + s.Image}, s.Args...), " ")
}

// Secrets lists the names that the server refers to.
func (s Server) Secrets() []string {
	names := map[string]bool{}
	s.Expand(func(name string) string {
		names[name] = true
		return ""
	})
	return slices.Sorted(maps.Keys(names))
}

// Expand returns a copy in which each reference is replaced by its value.
func (s Server) Expand(value func(name string) string) Server {
	s.URL, s.Args = expand(s.URL, value), slices.Clone(s.Args)
	s.Headers, s.Env = maps.Clone(s.Headers), maps.Clone(s.Env)
	for i, arg := range s.Args {
		s.Args[i] = expand(arg, value)
	}
	for _, table := range []map[string]string{s.Headers, s.Env} {
		for key, text := range table {
			table[key] = expand(text, value)
		}
	}
	return s
}

// expand leaves a bare $NAME alone, unlike os.Expand.
func expand(text string, value func(name string) string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if out.WriteString(before); !found {
			return out.String()
		}
		var name string
		if name, text, found = strings.Cut(rest, "}"); !found {
			name = "" // No check accepts it.
		}
		out.WriteString(value(name))
	}
}
