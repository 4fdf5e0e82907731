// Package pkgs reads package databases and lockfiles, and compares versions.
//
// Its input has passed the core's redaction, and may have been written by an
// attacker. Only names and versions that fit their ecosystem's pattern come
// out; any other entry is counted as unreadable.
package pkgs

import (
	"regexp"
	"strings"
	"sync"
)

// Ecosystem is one of OSV's, as in "npm" or "Debian:12".
type Ecosystem string

// The ecosystems of lockfiles.
const (
	NPM       Ecosystem = "npm"
	PyPI      Ecosystem = "PyPI"
	Go        Ecosystem = "Go"
	Crates    Ecosystem = "crates.io"
	Packagist Ecosystem = "Packagist"
	RubyGems  Ecosystem = "RubyGems"
)

// Package is what the feed is asked about. For a system it is a source package.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Binaries are the installed packages to upgrade. Held ones are left out.
	Binaries []string `json:"binaries,omitempty"`
	// Direct marks a dependency that an npm project's manifest names.
	Direct bool `json:"direct,omitempty"`
}

// List is the packages of one system or lockfile, each once.
type List struct {
	Ecosystem Ecosystem
	Packages  []Package
	// Unreadable counts the entries that could not be used.
	Unreadable int

	index map[[2]string]int
}

// add returns the entry, which is good until the next call, or nil if it is unreadable.
func (l *List) add(name, version string) *Package {
	if !l.Ecosystem.ValidName(name) || !ValidVersion(version) {
		l.Unreadable++
		return nil
	}
	if l.index == nil {
		l.index = map[[2]string]int{}
	}
	i, known := l.index[[2]string{name, version}]
	if !known {
		i = len(l.Packages)
		l.index[[2]string{name, version}] = i
		l.Packages = append(l.Packages, Package{Name: name, Version: version})
	}
	return &l.Packages[i]
}

// No name starts like an option, or ends in the "-" that makes apt remove it.
var namePatterns = sync.OnceValue(func() map[Ecosystem]*regexp.Regexp {
	return map[Ecosystem]*regexp.Regexp{
		"":        regexp.MustCompile(`^[A-Za-z0-9]([\w.+-]*[A-Za-z0-9+])?$`),
		NPM:       regexp.MustCompile(`^(@\w[\w.-]*/)?\w[\w.-]*$`),
		PyPI:      regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`),
		Go:        regexp.MustCompile(`^[a-z0-9][\w.-]*(/\w[\w.~-]*)*$`),
		Crates:    regexp.MustCompile(`^\w[\w-]*$`),
		Packagist: regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`),
		RubyGems:  regexp.MustCompile(`^\w[\w.-]*$`),
	}
})

var versionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9][\w.+~:^-]*$`) })

// ValidName reports whether a name may be sent to the feed and put in a command.
func (e Ecosystem) ValidName(name string) bool {
	pattern := namePatterns()[e]
	if pattern == nil {
		pattern = namePatterns()[""]
	}
	return len(name) <= 214 && pattern.MatchString(name)
}

// ValidVersion is ValidName for a version.
func ValidVersion(version string) bool {
	return len(version) <= 100 && versionPattern().MatchString(version)
}

// Canonical spells a name as the feed does.
func (e Ecosystem) Canonical(name string) string {
	switch e {
	case PyPI:
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
	case Packagist:
		return strings.ToLower(name)
	default:
		return name
	}
}
