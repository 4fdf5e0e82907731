package classify

import (
	"path"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/security/paths"
)

func (j *judge) privatePaths() []string {
	return append([]string{"/etc/pipe", "/var/lib/pipe", path.Join(j.facts.Home, ".config/pipe"), path.Join(j.facts.Home, ".local/state/pipe")}, j.facts.Pipe.Private...)
}

// isPrivate reports whether a file is part of Pipe's configuration or data.
func (j *judge) isPrivate(file string) bool {
	if paths.Within(file, j.facts.Workshop) && !slices.ContainsFunc(j.facts.Pipe.Private, func(private string) bool {
		return paths.Within(private, j.facts.Workshop) && paths.Within(file, private)
	}) {
		return false
	}
	private := j.facts.Pipe.Private
	if strings.Contains(file, "/pipe") {
		private = j.privatePaths()
	}
	return slices.ContainsFunc(private, func(dir string) bool { return paths.Within(file, paths.OnHost(dir)) })
}

// isPipeFile reports whether changing a file changes Pipe.
func (j *judge) isPipeFile(file string) bool {
	if j.isPrivate(file) || slices.ContainsFunc(j.facts.Pipe.Installed, func(dir string) bool { return paths.Within(file, paths.OnHost(dir)) }) {
		return true
	}
	dir, name := path.Split(file)
	if strings.HasSuffix(dir, "bin/") || strings.HasSuffix(dir, "/pipe/") && paths.Of(file).Has(paths.System) {
		return name == "pipe" || name == "pipe-sandbox" || strings.HasPrefix(name, "pipe-plugin-")
	}
	return strings.Contains(dir, "/systemd/") && (j.isPipeName(name) || j.isPipeName(strings.TrimSuffix(path.Base(dir), ".d")))
}

func (j *judge) isPipeName(name string) bool {
	// Compose names a container after its project and service.
	return matchesName(name, "pipe") || listed("pipe-pipe-1 pipe_pipe_1", name) || slices.ContainsFunc(j.facts.Pipe.Names, func(own string) bool {
		// Docker takes any start of a container's id for its name.
		return matchesName(name, own) || isHex(own) && len(own) >= 12 && name != "" && strings.HasPrefix(own, name)
	})
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// matchesName compares names of services or containers, either of which may
// be a pattern or carry a unit's suffix.
func matchesName(a, b string) bool {
	a, b = bareName(a), bareName(b)
	forward, _ := path.Match(a, b)
	backward, _ := path.Match(b, a)
	return a == b || forward || backward
}

func bareName(name string) string {
	return strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(name, ".service"), ".socket"), "/")
}

// touchName judges changing the service or container of that name.
func (j *judge) touchName(name string) {
	if j.isPipeName(name) {
		j.askWhy(ReasonPipe, "It acts on Pipe's own service.")
	}
	template, _, _ := strings.Cut(name, "@")
	for _, protected := range j.facts.Protected {
		if !strings.HasPrefix(protected, "/") && (matchesName(name, protected) || matchesName(template, protected) || strings.Contains(name, unknown)) {
			j.askWhy(ReasonProtected, shown(protected)+" is marked as protected.")
		}
	}
}

// touchPackage judges changing a package, which may restart the service that it
// is named after: postgresql-16 counts as postgresql.
func (j *judge) touchPackage(name string) {
	if end := strings.IndexAny(name, "=:"); end >= 0 {
		name = name[:end]
	}
	for _, protected := range j.facts.Protected {
		if !strings.HasPrefix(protected, "/") && (matchesName(name, protected) || matchesName(name, bareName(protected)+"-*") || strings.Contains(name, unknown)) {
			j.askWhy(ReasonProtected, shown(protected)+" is marked as protected.")
		}
	}
}

// touchPath judges changing a file or, with tree set, all beneath it.
func (j *judge) touchPath(p place, tree bool) {
	above := func(own string) bool { return tree && p.is(func(dir string) bool { return paths.Within(own, dir) }) }
	if p.is(j.isPipeFile) || tree && slices.ContainsFunc(slices.Concat(j.privatePaths(), j.facts.Pipe.Installed), above) {
		j.askWhy(ReasonPipe, "It changes Pipe's own files, at "+shown(p.given)+".")
	}
	for _, protected := range j.facts.Protected {
		if !strings.HasPrefix(protected, "/") {
			continue
		}
		for _, dir := range []string{path.Clean(protected), j.resolve(protected, true).real} {
			if above(dir) || strings.Contains(p.given, unknown) || p.is(func(file string) bool { return withinPattern(file, dir) }) {
				j.askWhy(ReasonProtected, shown(protected)+" is marked as protected.")
			}
		}
	}
}

func withinPattern(file, pattern string) bool {
	for ; file != "/" && file != "."; file = path.Dir(file) {
		if ok, _ := path.Match(pattern, file); ok || file == pattern {
			return true
		}
	}
	return pattern == "/"
}

// touchMentioned is the fallback for a change whose effects are not known:
// whatever its arguments name may be what it changes.
func (j *judge) touchMentioned(dir string, args []string) {
	for _, arg := range args {
		for word := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(" \t\n=:,;'\"()<>|&@", r) }) {
			if j.overBudget() {
				return
			}
			if isName(word) {
				j.touchName(word)
			}
			if p := j.resolve(absolute(dir, word), true); !strings.Contains(word, unknown) && (p.info != nil || strings.Contains(word, "/")) {
				j.touchPath(p, false)
			}
		}
	}
}
