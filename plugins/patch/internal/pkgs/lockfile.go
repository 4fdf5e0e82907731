package pkgs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The managers of lockfiles.
const (
	Npm         Manager = "npm"
	Pnpm        Manager = "pnpm"
	Yarn        Manager = "yarn"
	YarnClassic Manager = "yarn 1"
	Pip         Manager = "pip"
	PipHashed   Manager = "pip with hashes"
	Pipenv      Manager = "pipenv"
	Poetry      Manager = "poetry"
	Uv          Manager = "uv"
	GoModules   Manager = "go"
	Cargo       Manager = "cargo"
	Composer    Manager = "composer"
	Bundler     Manager = "bundler"
)

type format struct {
	manager   Manager
	ecosystem Ecosystem
	parse     func(list *List, text string) error
}

func formats() map[string]format {
	return map[string]format{
		"package-lock.json": {Npm, NPM, parseNpm},
		"pnpm-lock.yaml":    {Pnpm, NPM, parsePnpm},
		"yarn.lock":         {Yarn, NPM, parseYarn},
		"requirements.txt":  {Pip, PyPI, parseRequirements},
		"Pipfile.lock":      {Pipenv, PyPI, parsePipfile},
		"poetry.lock":       {Poetry, PyPI, parsePackageTables},
		"uv.lock":           {Uv, PyPI, parsePackageTables},
		"go.mod":            {GoModules, Go, parseGoMod},
		"Cargo.lock":        {Cargo, Crates, parsePackageTables},
		"composer.lock":     {Composer, Packagist, parseComposer},
		"Gemfile.lock":      {Bundler, RubyGems, parseGemfile},
	}
}

// LockfileNames lists the files that ParseLockfile reads.
func LockfileNames() []string { return slices.Sorted(maps.Keys(formats())) }

// ParseLockfile lists what a lockfile takes from a registry.
func ParseLockfile(name, text string) (List, Manager, error) {
	f, known := formats()[name]
	if !known {
		return List{}, "", errors.New("it is not a lockfile")
	}
	switch {
	case f.manager == Yarn && !strings.Contains(text, "__metadata:"):
		f.manager = YarnClassic
	case f.manager == Pip && strings.Contains(text, "--hash"):
		f.manager = PipHashed
	}
	list := List{Ecosystem: f.ecosystem}
	if err := f.parse(&list, strings.ReplaceAll(text, "\r\n", "\n")); err != nil {
		return List{}, f.manager, fmt.Errorf("it cannot be parsed: %w", err)
	}
	return list, f.manager, nil
}

var redactionMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[REDACTED[^\]\n]*\]`) })

// Unmarked turns the marks of redaction into a plain word, which breaks no syntax.
func Unmarked(text string) string { return redactionMark().ReplaceAllString(text, "REDACTED") }

func parseComposer(list *List, text string) error {
	type entry struct{ Name, Version string }
	var lock struct {
		Packages []entry
		Dev      []entry `json:"packages-dev"`
	}
	err := json.Unmarshal([]byte(text), &lock)
	for _, p := range slices.Concat(lock.Packages, lock.Dev) {
		list.add(p.Name, strings.TrimPrefix(p.Version, "v"))
	}
	return err
}

func parsePipfile(list *List, text string) error {
	var lock struct {
		Default, Develop map[string]struct{ Version string }
	}
	err := json.Unmarshal([]byte(text), &lock)
	for _, group := range []map[string]struct{ Version string }{lock.Default, lock.Develop} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			list.add(name, strings.TrimPrefix(group[name].Version, "=="))
		}
	}
	return err
}

// parseRequirements counts a requirement that is not pinned as unreadable.
func parseRequirements(list *List, text string) error {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '-' {
			continue
		}
		name, version, _ := strings.Cut(line, "==")
		name, _, _ = strings.Cut(name, "[")
		version = strings.TrimSpace(version)
		if end := strings.IndexAny(version, " \t;#\\"); end >= 0 {
			version = version[:end]
		}
		list.add(strings.TrimSpace(name), version)
	}
	return nil
}

// parsePackageTables reads the TOML that Poetry, uv and Cargo write. It goes by
// lines, since redaction can leave the whole invalid.
func parsePackageTables(list *List, text string) error {
	for _, table := range strings.Split("\n"+text, "\n[[package]]\n")[1:] {
		table, _, _ = strings.Cut(table, "\n[")
		fields := map[string]string{}
		for line := range strings.Lines(table) {
			name, value, _ := strings.Cut(line, " = ")
			fields[name] = strings.Trim(value, "\"\n")
		}
		// The project itself, and what it takes from a directory or from git, is in no registry.
		if source := fields["source"]; strings.Contains(source, "registry") || strings.HasPrefix(source, "sparse+") || source == "" && list.Ecosystem == PyPI {
			list.add(fields["name"], fields["version"])
		}
	}
	return nil
}

func parseGoMod(list *List, text string) error {
	var block string
	var required [][]string
	replaced := map[string][]string{}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "//")
		words := strings.Fields(strings.ReplaceAll(line, `"`, ""))
		if block != "" {
			words = slices.Insert(words, 0, block)
		}
		switch arrow := slices.Index(words, "=>"); {
		case len(words) < 2:
		case words[1] == "(":
			block = words[0]
		case words[1] == ")":
			block = ""
		case words[0] == "require":
			required = append(required, words[1:])
		case words[0] == "replace" && arrow > 1:
			replaced[words[1]] = words[arrow+1:]
		}
	}
	for _, module := range required {
		if other, ok := replaced[module[0]]; ok && len(other) == 1 {
			continue // A directory stands in for it.
		} else if ok && len(other) > 1 {
			module = other
		}
		list.add(module[0], strings.TrimPrefix(strings.Join(module[1:], " "), "v"))
	}
	return nil
}

func parseGemfile(list *List, text string) error {
	var section string
	for line := range strings.Lines(text) {
		if line[0] != ' ' {
			section = strings.TrimSpace(line)
		}
		if spec, ok := strings.CutPrefix(line, "    "); ok && section == "GEM" && !strings.HasPrefix(spec, " ") {
			name, version, _ := strings.Cut(strings.TrimSpace(spec), " (")
			version, _, _ = strings.Cut(strings.TrimSuffix(version, ")"), "-") // A platform follows.
			list.add(name, version)
		}
	}
	return nil
}
