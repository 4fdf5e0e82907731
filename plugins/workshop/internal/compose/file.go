// Package compose reads a Compose file for the ways in which it reaches the
// host. Where the text alone cannot tell, as with a variable, it says that.
package compose

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// File is a parsed Compose file.
type File struct {
	top      mapping
	services map[string]mapping
	// hidden is set if redaction may have taken whole lines out.
	hidden bool
}

// mapping leaves its values undecoded, since most have several spellings.
type mapping map[string]yaml.Node

var redaction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[REDACTED: [^]]*\]`) })

// Parse reads a file's redacted text.
func Parse(text string) (File, error) {
	var file File
	text = redaction().ReplaceAllStringFunc(text, func(marker string) string {
		file.hidden = file.hidden || strings.Contains(marker, "private")
		// As a variable, it is pointed out wherever its value would matter.
		return "$REDACTED"
	})
	// Decoding it whole finds repeated keys, which Compose would let override each other.
	if err := yaml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
		return file, fmt.Errorf("it is not valid YAML: %w", err)
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil || isEncoded(&root) {
		return file, errors.New("it hides a value behind !!binary; write it as text")
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&file.top); err != nil {
		return file, errors.New("it is empty")
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return file, errors.New("it holds several YAML documents; merge them into one")
	}
	services := file.top["services"]
	if err := services.Decode(&file.services); err != nil || len(file.services) == 0 {
		return file, errors.New("it has no readable services")
	}
	return file, nil
}

// isEncoded reports whether Compose would decode any value from base64.
func isEncoded(node *yaml.Node) bool {
	return node.ShortTag() == "!!binary" || slices.ContainsFunc(node.Content, isEncoded)
}

// Services returns the services' names, sorted.
func (f File) Services() []string { return slices.Sorted(maps.Keys(f.services)) }

// Builds reports whether any service is built from source.
func (f File) Builds() bool {
	return slices.ContainsFunc(f.Services(), func(name string) bool { return f.services[name].has("build") })
}

// Override returns a second Compose file, which makes 127.0.0.1 the address of
// every published port that names none.
func (f File) Override() string {
	var text strings.Builder
	// docker-compose 1 wants the same version in every file.
	if version := f.top.text("version"); version != "" {
		fmt.Fprintf(&text, "version: %q\n", version)
	}
	text.WriteString("services: {}\nnetworks:\n")
	names := f.ownNetworks()
	for _, name := range names {
		fmt.Fprintf(&text, "  %q:\n    driver_opts:\n      com.docker.network.bridge.host_binding_ipv4: 127.0.0.1\n", name)
	}
	if len(names) == 0 {
		text.WriteString("  {}\n")
	}
	return text.String()
}

// ownNetworks lists the bridges that the project creates. One with a name of
// its own may exist already, with other options.
func (f File) ownNetworks() []string {
	declared := f.top.inner("networks")
	names := slices.Sorted(maps.Keys(declared))
	if !declared.has("default") {
		names = append(names, "default")
	}
	return slices.DeleteFunc(names, func(name string) bool {
		network := declared.inner(name)
		return network.set("external") || network.has("name") || network.has("driver") && network.text("driver") != "bridge"
	})
}

func (m mapping) has(key string) bool {
	_, ok := m[key]
	return ok
}

// set reports whether the key is there with anything but a plain no.
func (m mapping) set(key string) bool {
	node := resolved(m[key])
	switch node.Kind {
	case yaml.ScalarNode:
		return !slices.Contains([]string{"", "false", "no", "off", "null", "~"}, strings.ToLower(node.Value))
	default:
		return len(node.Content) > 0
	}
}

// text returns a scalar, and "" for anything else.
func (m mapping) text(key string) string { return resolved(m[key]).Value }

// inner returns a mapping, and nil for anything else.
func (m mapping) inner(key string) mapping { return asMapping(m[key]) }

// list returns a sequence's items, or else the one value.
func (m mapping) list(key string) []yaml.Node {
	if !m.set(key) {
		return nil
	}
	node := resolved(m[key])
	if node.Kind != yaml.SequenceNode {
		return []yaml.Node{node}
	}
	items := make([]yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = resolved(*item)
	}
	return items
}

// words returns the scalars of a list, or the keys of a mapping.
func (m mapping) words(key string) []string {
	words := slices.Sorted(maps.Keys(m.inner(key)))
	for _, item := range m.list(key) {
		if item.Kind == yaml.ScalarNode {
			words = append(words, item.Value)
		}
	}
	return words
}

func asMapping(node yaml.Node) (m mapping) {
	if node = resolved(node); node.Kind == yaml.MappingNode {
		_ = node.Decode(&m) // Parse has rejected what Compose would read differently.
	}
	return m
}

func resolved(node yaml.Node) yaml.Node {
	for node.Kind == yaml.AliasNode && node.Alias != nil {
		node = *node.Alias
	}
	return node
}
