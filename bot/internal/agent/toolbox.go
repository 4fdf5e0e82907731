package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/llm"
)

const (
	loaderName = "load_tools"
	// otherGroup takes tools without a group, and core tools past the budget.
	otherGroup = "other"

	// These two budgets and the system prompt add up to less than 12 KB.
	maxCoreBytes    = 5_600
	maxListingBytes = 1_000
	// maxDeclared is the lowest limit among the providers.
	maxDeclared = 128
)

// toolbox is the tools of one moment. The model is shown the core and the
// groups that are loaded, but may call any of them.
type toolbox struct {
	byName map[string]entry
	groups map[string][]llm.Tool
	// loaded belongs to the history. It is nil where every tool is always shown.
	loaded *[]string
}

type entry struct {
	tool  action.Tool
	group string
}

func newToolbox(tools []action.Tool, loaded *[]string, log *slog.Logger) *toolbox {
	b := &toolbox{byName: map[string]entry{}, groups: map[string][]llm.Tool{}, loaded: loaded}
	coreBytes := 0
	for _, tool := range tools {
		spec := tool.Spec()
		if _, taken := b.byName[spec.Name]; taken || !declarable(spec) {
			log.Warn("a tool is left out, because its name is taken or models would refuse it", "tool", spec.Name)
			continue
		}
		declared := llm.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema}
		group := cmp.Or(spec.Group, otherGroup)
		switch size := wireSize(declared); {
		case loaded == nil:
			group = action.CoreGroup
		case group == action.CoreGroup && coreBytes+size > maxCoreBytes:
			group = otherGroup
		case group == action.CoreGroup:
			coreBytes += size
		}
		b.byName[spec.Name] = entry{tool, group}
		b.groups[group] = append(b.groups[group], declared)
	}
	return b
}

// declarable keeps one bad tool from failing every request that carries it.
func declarable(spec action.ToolSpec) bool {
	for i, r := range spec.Name {
		letter := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r == '_'
		if !letter && (i == 0 || r != '-' && (r < '0' || r > '9')) {
			return false
		}
	}
	var schema struct{ Type string }
	describesObject := len(spec.Schema) == 0 || json.Unmarshal(spec.Schema, &schema) == nil && schema.Type == "object"
	return spec.Name != "" && spec.Name != loaderName && len(spec.Name) <= 64 && describesObject
}

// wireSize is the most that a declaration adds to a request.
func wireSize(tool llm.Tool) int {
	const framing = 64
	encoded, _ := json.Marshal(tool) // declarable has checked the schema
	return len(encoded) + framing
}

// declared returns the tools for a request. If there are too many, those of
// the groups loaded longest ago are left out.
func (b *toolbox) declared() []llm.Tool {
	tools := slices.Clone(b.groups[action.CoreGroup])
	if len(b.optional()) == 0 {
		return tools
	}
	loader := b.loader().Spec()
	tools = append(tools, llm.Tool{Name: loader.Name, Description: loader.Description, Schema: loader.Schema})
	for _, group := range slices.Backward(*b.loaded) {
		tools = append(tools, b.groups[group]...)
	}
	return tools[:min(len(tools), maxDeclared)]
}

// find returns a tool by name, and loads its group.
func (b *toolbox) find(name string) (action.Tool, error) {
	if e, ok := b.byName[name]; ok {
		b.load(e.group)
		return e.tool, nil
	}
	switch {
	case len(b.optional()) == 0:
		return nil, fmt.Errorf("there is no tool named %q; use those that are declared", name)
	case name != loaderName:
		return nil, fmt.Errorf("there is no tool named %q; %s lists those that exist", name, loaderName)
	}
	return b.loader(), nil
}

func (b *toolbox) load(group string) {
	if group != action.CoreGroup && !slices.Contains(*b.loaded, group) {
		*b.loaded = append(*b.loaded, group)
	}
}

// optional returns the names of the groups that can be loaded.
func (b *toolbox) optional() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.groups)), func(group string) bool { return group == action.CoreGroup })
}

type loaderArgs struct {
	Groups []string `json:"groups,omitempty" jsonschema:"Leave out to list every group and its tools."`
}

func (b *toolbox) loader() action.Tool {
	spec := action.ToolSpec{Name: loaderName, Description: "Load more tools, which then stay available. Groups: " + b.listing()}
	return action.NewTool(spec, func(_ context.Context, _ action.Call, args loaderArgs) (action.Reply, error) {
		var lines []string
		for _, name := range args.Groups {
			group := name
			if b.groups[name] == nil {
				group = b.byName[name].group
			}
			if group == "" {
				lines = append(lines, fmt.Sprintf("There is no group named %q. The groups are: %s", name, strings.Join(b.optional(), ", ")))
				continue
			}
			// Asking again brings a group back that newer ones had crowded out.
			*b.loaded = slices.DeleteFunc(*b.loaded, func(other string) bool { return other == group })
			b.load(group)
			lines = append(lines, "Loaded "+b.describe(group))
		}
		if len(args.Groups) == 0 {
			for _, group := range b.optional() {
				lines = append(lines, b.describe(group))
			}
		}
		return action.Reply{Text: strings.Join(lines, "\n")}, nil
	})
}

// listing names the groups in as much detail as the budget allows.
func (b *toolbox) listing() string {
	groups := b.optional()
	detailed := make([]string, len(groups))
	for i, group := range groups {
		detailed[i] = b.describe(group)
	}
	if text := strings.Join(detailed, ", "); len(text) <= maxListingBytes {
		return text
	}
	size := 0
	for i, group := range groups {
		if size += len(group) + len(", "); size > maxListingBytes {
			return fmt.Sprintf("%s and %d more", strings.Join(groups[:i], ", "), len(groups)-i)
		}
	}
	return strings.Join(groups, ", ")
}

func (b *toolbox) describe(group string) string {
	names := make([]string, len(b.groups[group]))
	for i, tool := range b.groups[group] {
		names[i] = tool.Name
	}
	return group + " (" + strings.Join(names, " ") + ")"
}
