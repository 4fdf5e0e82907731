package pkgs

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	apk "github.com/knqyf263/go-apk-version"
	deb "github.com/knqyf263/go-deb-version"
	rpm "github.com/knqyf263/go-rpm-version"
)

// Compare orders two versions by the ecosystem's rules.
func (e Ecosystem) Compare(a, b string) int {
	switch family, _, _ := strings.Cut(string(e), ":"); Ecosystem(family) {
	case "Debian", "Ubuntu":
		return compareWith(a, b, deb.NewVersion, func(x, y deb.Version) int { return x.Compare(y) })
	case "Alpine":
		return compareWith(a, b, apk.NewVersion, func(x, y apk.Version) int { return x.Compare(y) })
	case "AlmaLinux", "Rocky Linux":
		first := rpm.NewVersion(a)
		return first.Compare(rpm.NewVersion(b))
	case NPM, Go, Crates:
		return compareWith(a, b, semver.NewVersion, (*semver.Version).Compare)
	default:
		return compareLoosely(a, b)
	}
}

func compareWith[V any](a, b string, parse func(string) (V, error), compare func(V, V) int) int {
	x, errA := parse(a)
	y, errB := parse(b)
	if errA != nil || errB != nil {
		return compareLoosely(a, b)
	}
	return compare(x, y)
}

var versionParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9]+|[a-z]+`) })

// compareLoosely is what PyPI, RubyGems and Packagist agree on: numbers count,
// missing ones are zero, and a word marks a pre-release unless it marks a patch.
func compareLoosely(a, b string) int {
	x, y := versionParts().FindAllString(strings.ToLower(a), -1), versionParts().FindAllString(strings.ToLower(b), -1)
	next := func(parts *[]string, other []string) string {
		// A word waits while the other version still has numbers: 1.0.post1 is below 1.0.1.
		if len(*parts) == 0 || !isNumber((*parts)[0]) && len(other) > 0 && isNumber(other[0]) {
			return ""
		}
		part := (*parts)[0]
		*parts = (*parts)[1:]
		return strings.TrimLeft(part, "0")
	}
	for len(x)+len(y) > 0 {
		before := x
		p := next(&x, y)
		q := next(&y, before)
		order := cmp.Compare(stage(p), stage(q))
		if order == 0 && stage(p) == 0 {
			order = cmp.Or(cmp.Compare(len(p), len(q)), cmp.Compare(p, q))
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func isNumber(part string) bool { return part == "" || part[0] <= '9' }

func stage(part string) int {
	switch part {
	case "dev":
		return -4
	case "a", "alpha":
		return -3
	case "b", "beta":
		return -2
	case "post", "p", "pl", "patch":
		return 1
	}
	if isNumber(part) {
		return 0
	}
	return -1
}

// SameLine reports whether two versions promise to be compatible: the same
// major version or, below 1.0, the same minor one. Go has its majors in the name.
func (e Ecosystem) SameLine(a, b string) bool {
	line := func(version string) string {
		parts := strings.Split(version, ".")
		if parts[0] == "0" && len(parts) > 1 && e != Go {
			return "0." + parts[1]
		}
		return parts[0]
	}
	return line(a) == line(b)
}
