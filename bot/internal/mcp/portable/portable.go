// Package portable fits the names and schemas of outside tools to every model
// API at once, since a conversation can change its model, and one declaration
// that an API rejects fails the whole request.
package portable

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// maxName is the lowest limit among the APIs, for tools and for arguments.
const maxName = 64

// Name returns prefix+name if every API takes it. Otherwise it returns a
// likeness that ends in a hash, so that different names stay different.
func Name(prefix, name string) string {
	plain := strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}), "_")
	if plain == name && name != "" && len(prefix+name) <= maxName {
		return prefix + name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("_%x", sum[:3])
	plain = prefix + plain
	return plain[:min(len(plain), maxName-len(suffix))] + suffix
}

// Arguments is a tool's input as models are shown it.
type Arguments struct {
	Schema json.RawMessage
	// original holds the server's name for each argument that was renamed.
	original map[string]string
}

// Adapt reduces any JSON Schema to an object schema of bounded size. The
// result may allow more than the original, which the server still enforces.
func Adapt(schema []byte) Arguments {
	reducer := reducer{root: schema, budget: maxNodes}
	top := reducer.reduce(schema, 0)
	// No API takes alternatives at the top, so their arguments all become optional.
	for _, alternative := range top.AnyOf {
		top.addProperties(alternative)
	}
	object := &node{Type: "object", Properties: map[string]*node{}}
	args := Arguments{original: map[string]string{}}
	for name, property := range top.Properties {
		shown := Name("", name)
		if object.Properties[shown] = property; shown != name {
			args.original[shown] = name
		}
	}
	for _, name := range top.Required {
		object.Required = append(object.Required, Name("", name))
	}
	args.Schema, _ = json.Marshal(object) // Its numbers are finite, so it always encodes.
	return args
}

// Restore gives a model's arguments the names that the server knows.
func (a Arguments) Restore(args json.RawMessage) json.RawMessage {
	var given map[string]json.RawMessage
	if len(a.original) == 0 || json.Unmarshal(args, &given) != nil {
		return args
	}
	for shown, name := range a.original {
		if value, ok := given[shown]; ok {
			delete(given, shown)
			given[name] = value
		}
	}
	restored, _ := json.Marshal(given) // They have just been decoded.
	return restored
}
