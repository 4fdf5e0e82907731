package pkgs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Manager is the program that changes a list of packages.
type Manager string

// The managers of systems.
const (
	Apt Manager = "apt"
	Apk Manager = "apk"
	Dnf Manager = "dnf"
)

// System is a release of a distribution that the feed covers.
type System struct {
	Ecosystem Ecosystem
	Manager   Manager
}

// Identify reads /etc/os-release. Asking the feed about any other system would
// find nothing, and make it look clean.
func Identify(osRelease string) (System, error) {
	fields := map[string]string{}
	for line := range strings.Lines(osRelease) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[name] = strings.Trim(value, `"'`)
	}
	id, release := fields["ID"], strings.Split(fields["VERSION_ID"]+".", ".")
	major, err := strconv.Atoi(release[0])
	minor, minorErr := strconv.Atoi(release[1])
	switch {
	case err != nil:
	case id == "debian" && major >= 11:
		return System{Ecosystem(fmt.Sprintf("Debian:%d", major)), Apt}, nil
	case id == "ubuntu" && major%2 == 0 && minor == 4:
		return System{Ecosystem(fmt.Sprintf("Ubuntu:%d.04:LTS", major)), Apt}, nil
	case id == "ubuntu" && minorErr == nil:
		return System{Ecosystem(fmt.Sprintf("Ubuntu:%d.%02d", major, minor)), Apt}, nil
	case id == "alpine" && minorErr == nil:
		return System{Ecosystem(fmt.Sprintf("Alpine:v%d.%d", major, minor)), Apk}, nil
	case id == "almalinux":
		return System{Ecosystem(fmt.Sprintf("AlmaLinux:%d", major)), Dnf}, nil
	case id == "rocky":
		return System{Ecosystem(fmt.Sprintf("Rocky Linux:%d", major)), Dnf}, nil
	}
	name := "this system"
	if Ecosystem("").ValidName(id + fields["VERSION_ID"]) {
		name = strings.TrimSpace(id + " " + fields["VERSION_ID"])
	}
	return System{}, fmt.Errorf("Pipe has no vulnerability data for %s", name)
}

// ListCommand prints what Parse reads. No version follows a name as a value
// would follow its label, or redaction would hide that of "passwd".
func (s System) ListCommand() string {
	switch s.Manager {
	case Apk:
		return `grep -E '^[PVo]:' /lib/apk/db/installed`
	case Dnf:
		return `rpm -qa --qf 'P:%{NAME}\nV:%{EPOCHNUM}:%{VERSION}-%{RELEASE}\no:%{SOURCERPM}\n'`
	default:
		return `grep -E '^(Package|Status|Source|Version):' /var/lib/dpkg/status`
	}
}

// installed is one binary package.
type installed struct{ name, version, source, sourceVersion, status string }

// Parse lists source packages. A container has no kernel of its own.
func (s System) Parse(output string, container bool) List {
	list := List{Ecosystem: s.Ecosystem}
	all := slices.DeleteFunc(s.records(output), func(p installed) bool {
		return strings.HasSuffix(p.status, " config-files") || strings.HasSuffix(p.status, " not-installed")
	})
	for _, p := range s.withOneKernel(all, container) {
		if !s.Ecosystem.ValidName(p.name) {
			list.Unreadable++
			continue
		}
		entry := list.add(p.source, p.sourceVersion)
		if entry != nil && !strings.HasPrefix(p.status, "hold ") && !IsKernelBuild(p.name) && !slices.Contains(entry.Binaries, p.name) {
			entry.Binaries = append(entry.Binaries, p.name)
		}
	}
	return list
}

func (s System) records(output string) []installed {
	var all []installed
	for line := range strings.Lines(output) {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if field == "Package" || field == "P" {
			all = append(all, installed{name: value, source: value})
		}
		if len(all) == 0 {
			continue
		}
		switch p := &all[len(all)-1]; field {
		case "Status":
			p.status = value
		case "Version", "V":
			p.version, p.sourceVersion = value, cmp.Or(p.sourceVersion, value)
		case "Source":
			source, version, _ := strings.Cut(value, " (")
			p.source, p.sourceVersion = source, cmp.Or(strings.TrimSuffix(version, ")"), p.sourceVersion)
		case "o":
			// AlmaLinux files its advisories under binary names, and Rocky under NAME in NAME-VERSION-RELEASE.src.rpm.
			if parts := strings.Split(value, "-"); s.Manager == Apk {
				p.source = value
			} else if len(parts) > 2 && strings.HasPrefix(string(s.Ecosystem), "Rocky") {
				p.source = strings.Join(parts[:len(parts)-2], "-")
			}
		}
	}
	return all
}

var (
	kernelBuild  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^linux-[a-z0-9.-]*?\d+\.\d+\.\d+[a-z0-9.+-]*$`) })
	kernelSource = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^linux-(signed|meta)(-(amd64|arm64|i386)$)?`) })
)

// IsKernelBuild reports whether a Debian package belongs to one build of the
// kernel. Such a package is never upgraded: its metapackage brings the next.
func IsKernelBuild(name string) bool {
	return strings.HasPrefix(name, "linux-") && kernelBuild().MatchString(name)
}

// withOneKernel files all of a kernel's packages under the newest image that is
// installed, and drops them if there is none: headers alone are not a kernel.
func (s System) withOneKernel(all []installed, container bool) []installed {
	newest := map[string]string{}
	for i, p := range all {
		if strings.HasPrefix(p.source, "linux-") {
			all[i].source = kernelSource().ReplaceAllString(p.source, "linux")
		}
		isImage := strings.HasPrefix(p.name, "linux-image-") && IsKernelBuild(p.name) || p.name == "kernel-core"
		if source := all[i].source; isImage && !container && (newest[source] == "" || s.Ecosystem.Compare(p.version, newest[source]) > 0) {
			newest[source] = p.version
		}
	}
	kept := all[:0]
	for _, p := range all {
		version := newest[p.source]
		if s.Manager == Dnf && (p.name == "kernel" || strings.HasPrefix(p.name, "kernel-modules")) {
			version = cmp.Or(version, newest["kernel-core"])
		}
		if version == "" && (p.source == "linux" || p.source == "kernel" || p.name == "kernel-headers") {
			continue
		}
		p.sourceVersion = cmp.Or(version, p.sourceVersion)
		kept = append(kept, p)
	}
	return kept
}
