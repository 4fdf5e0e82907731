package portable

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

// References can form loops and multiply, so what they expand to is bounded.
const (
	maxDepth       = 10
	maxNodes       = 400
	maxChoices     = 100
	maxDescription = 600
)

// node is the part of JSON Schema that every API takes. An empty one allows anything.
type node struct {
	Type        string           `json:"type,omitempty"`
	Description string           `json:"description,omitempty"`
	Enum        []string         `json:"enum,omitempty"`
	Minimum     *float64         `json:"minimum,omitempty"`
	Maximum     *float64         `json:"maximum,omitempty"`
	Items       *node            `json:"items,omitempty"`
	Properties  map[string]*node `json:"properties,omitzero"`
	Required    []string         `json:"required,omitempty"`
	Additional  *node            `json:"additionalProperties,omitempty"`
	AnyOf       []*node          `json:"anyOf,omitempty"`
}

// source is what is read of a server's schema.
type source struct {
	Ref                         string `json:"$ref"`
	Description, Format         string
	Minimum, Maximum            json.RawMessage
	Required                    []string
	Properties                  map[string]json.RawMessage
	Enum, AnyOf, OneOf, AllOf   []json.RawMessage
	Type, Const, Default        json.RawMessage
	Items, AdditionalProperties json.RawMessage
}

type reducer struct {
	root   json.RawMessage
	budget int
	// resolved saves decoding the root again for each reference.
	resolved map[string]json.RawMessage
}

func (r *reducer) reduce(schema json.RawMessage, depth int) *node {
	// The arguments themselves are always described, whatever came before them.
	if r.budget--; depth > maxDepth || r.budget < 0 && depth > 1 {
		return &node{}
	}
	var s source
	_ = json.Unmarshal(schema, &s) // A keyword of the wrong type counts as absent.
	n := &node{Type: typeOf(s.Type), Description: action.Shorten(s.Description, maxDescription), Minimum: number(s.Minimum), Maximum: number(s.Maximum), Required: s.Required}
	n.addChoices(s)
	if len(s.Properties) > 0 {
		n.Type, n.Properties = "object", map[string]*node{}
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	for _, name := range names[:min(len(names), maxChoices)] {
		n.Properties[name] = r.reduce(s.Properties[name], depth+1)
	}
	if n.Type == "array" {
		n.Items = r.reduce(s.Items, depth+1)
	}
	if strings.HasPrefix(string(s.AdditionalProperties), "{") {
		n.Additional = r.reduce(s.AdditionalProperties, depth+1)
	}
	r.combine(n, s, depth)
	n.Required = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(n.Required))), func(name string) bool { return n.Properties[name] == nil })
	return n
}

// combine adds what references and combinations say to the node.
func (r *reducer) combine(n *node, s source, depth int) {
	parts := s.AllOf
	if s.Ref != "" {
		parts = append(parts, r.resolve(s.Ref))
	}
	for _, part := range parts[:min(len(parts), maxChoices)] {
		n.absorb(r.reduce(part, depth+1))
	}
	alternatives := slices.Concat(s.AnyOf, s.OneOf)
	for _, alternative := range alternatives[:min(len(alternatives), maxChoices)] {
		// A model leaves an argument out instead of sending null.
		if reduced := r.reduce(alternative, depth+1); reduced.Type != "null" {
			n.AnyOf = append(n.AnyOf, reduced)
		}
	}
	if len(n.AnyOf) == 1 {
		only := n.AnyOf[0]
		n.AnyOf = nil
		n.absorb(only)
	}
}

// resolve follows a pointer into the schema itself. Any other leads to nothing.
func (r *reducer) resolve(ref string) json.RawMessage {
	if found, known := r.resolved[ref]; known {
		return found
	}
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	found := r.root
	for _, step := range steps[1:] {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(found, &members) // Anything but an object has none.
		found = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	if r.resolved == nil {
		r.resolved = map[string]json.RawMessage{}
	}
	r.resolved[ref] = found
	return found
}

func number(keyword json.RawMessage) *float64 {
	value, err := strconv.ParseFloat(string(keyword), 64)
	if err != nil {
		return nil
	}
	return &value
}

// typeOf returns the one type besides null that a keyword names, or else "".
func typeOf(keyword json.RawMessage) string {
	var name string
	var names []string
	if json.Unmarshal(keyword, &name) != nil && json.Unmarshal(keyword, &names) == nil {
		if names = slices.DeleteFunc(names, func(name string) bool { return name == "null" }); len(names) == 1 {
			name = names[0]
		}
	}
	if !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, name) {
		return ""
	}
	return name
}

// addChoices keeps an enumeration of strings, and puts into words the
// keywords that some API rejects.
func (n *node) addChoices(s source) {
	if s.Const != nil {
		s.Enum = []json.RawMessage{s.Const}
	}
	var written []string
	for _, value := range s.Enum {
		var text string
		if string(value) == "null" {
			continue
		}
		if written = append(written, string(value)); json.Unmarshal(value, &text) == nil && text != "" {
			n.Enum = append(n.Enum, text)
		}
	}
	if len(n.Enum) > 0 && len(n.Enum) == len(written) && len(written) <= maxChoices {
		n.Type, written = "string", nil
	} else {
		n.Enum = nil
	}
	for _, remark := range [][2]string{{"One of", strings.Join(written, ", ")}, {"Format", s.Format}, {"Default", string(s.Default)}} {
		if remark[1] != "" && remark[1] != "null" {
			n.Description = strings.TrimSpace(n.Description + " " + remark[0] + ": " + action.Shorten(remark[1], maxDescription) + ".")
		}
	}
}

// absorb takes from another node what this one does not say.
func (n *node) absorb(other *node) {
	n.Type, n.Description = cmp.Or(n.Type, other.Type), cmp.Or(n.Description, other.Description)
	n.Minimum, n.Maximum = cmp.Or(n.Minimum, other.Minimum), cmp.Or(n.Maximum, other.Maximum)
	n.Items, n.Additional = cmp.Or(n.Items, other.Items), cmp.Or(n.Additional, other.Additional)
	n.Required, n.AnyOf = append(n.Required, other.Required...), append(n.AnyOf, other.AnyOf...)
	if n.Enum == nil {
		n.Enum = other.Enum
	}
	n.addProperties(other)
}

func (n *node) addProperties(other *node) {
	if n.Properties == nil && other.Properties != nil {
		n.Properties = map[string]*node{}
	}
	for name, property := range other.Properties {
		if own := n.Properties[name]; own == nil {
			n.Properties[name] = property
		} else if own.Enum != nil && property.Enum != nil {
			own.Enum = slices.Compact(slices.Sorted(slices.Values(slices.Concat(own.Enum, property.Enum))))
		}
	}
}
