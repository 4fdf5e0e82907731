package pkgs

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

func parseNpm(list *List, text string) error {
	var lock struct {
		Packages map[string]struct {
			Name, Version                 string
			Link                          bool
			Dependencies, DevDependencies map[string]string
		}
		Dependencies json.RawMessage
	}
	if err := json.Unmarshal([]byte(text), &lock); err != nil {
		return err
	}
	if lock.Packages == nil && lock.Dependencies != nil {
		var tree map[string]npmNode
		err := json.Unmarshal(lock.Dependencies, &tree)
		addNpmTree(list, tree)
		return err
	}
	const modules = "node_modules/"
	root := lock.Packages[""]
	for _, place := range slices.Sorted(maps.Keys(lock.Packages)) {
		p, at := lock.Packages[place], strings.LastIndex(place, modules)
		if at < 0 || p.Link {
			continue
		}
		name := cmp.Or(p.Name, place[at+len(modules):])
		if entry := list.add(name, p.Version); entry != nil && place == modules+name {
			entry.Direct = cmp.Or(root.Dependencies[name], root.DevDependencies[name]) != ""
		}
	}
	return nil
}

// npmNode is a package in the first version of npm's format.
type npmNode struct {
	Version      string
	Dependencies map[string]npmNode
}

func addNpmTree(list *List, tree map[string]npmNode) {
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		node := tree[name]
		if alias, ok := strings.CutPrefix(node.Version, "npm:"); ok {
			name, node.Version = splitSpec(alias)
		}
		list.add(name, node.Version)
		addNpmTree(list, node.Dependencies)
	}
}

// splitSpec splits "name@rest", where the name may start with a scope.
func splitSpec(spec string) (name, rest string) {
	scope := spec[:min(1, len(spec))]
	name, rest, _ = strings.Cut(spec[len(scope):], "@")
	return scope + name, rest
}

func parsePnpm(list *List, text string) error {
	var section string
	slashed := strings.HasPrefix(text, "lockfileVersion: 5")
	for line := range strings.Lines(text) {
		if line[0] != ' ' && line[0] != '\n' {
			section = strings.TrimSpace(line)
		}
		key, ok := strings.CutPrefix(strings.TrimRight(line, " \n"), "  ")
		if !ok || section != "packages:" || strings.HasPrefix(key, " ") {
			continue
		}
		key, _, _ = strings.Cut(key, ": ")
		key, _, _ = strings.Cut(strings.Trim(key, `'"/:`), "(") // Its peers follow.
		name, version := splitSpec(key)
		if at := strings.LastIndex(key, "/"); slashed && at > 0 {
			name = key[:at]
			version, _, _ = strings.Cut(key[at+1:], "_")
		}
		list.add(name, version)
	}
	return nil
}

func parseYarn(list *List, text string) error {
	var name string
	for line := range strings.Lines(text) {
		if !strings.ContainsAny(line[:1], " #\n") {
			first, _, _ := strings.Cut(strings.TrimSpace(line), ",")
			var wanted string
			name, wanted = splitSpec(strings.Trim(first, `":`))
			protocol, rest, found := strings.Cut(wanted, ":")
			if alias, version := splitSpec(rest); protocol == "npm" && version != "" {
				name = alias
			} else if name == "__metadata" || found && protocol != "npm" {
				name = ""
			}
		}
		if words := strings.Fields(line); name != "" && len(words) > 1 && strings.TrimSuffix(words[0], ":") == "version" {
			list.add(name, strings.Trim(words[1], `"`))
			name = ""
		}
	}
	return nil
}
