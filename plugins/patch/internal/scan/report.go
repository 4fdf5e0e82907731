// Package scan finds what is installed on the server, in its containers and
// applications and on its targets, and what of it is vulnerable. It only reads.
package scan

import (
	"cmp"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/patch/internal/feed"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// Kind is a sort of subject, named as the scope that selects it.
type Kind string

// The kinds.
const (
	Server  Kind = "server"
	Apps    Kind = "apps"
	Images  Kind = "images"
	Targets Kind = "targets"
)

// Scope is a Kind, a target's name, or empty for everything.
type Scope string

// IsTarget reports whether the scope names one target.
func (s Scope) IsTarget() bool {
	return !slices.Contains([]Kind{"", Server, Apps, Images, Targets}, Kind(s))
}

// Covers reports whether a subject is in the scope.
func (s Scope) Covers(subject Subject) bool {
	return s == "" || Kind(s) == subject.Kind || s.IsTarget() && subject.Kind == Targets && subject.Name == string(s)
}

// Report is the result of scanning.
type Report struct {
	// At is the time of the last scan of everything.
	At       time.Time `json:"at"`
	Subjects []Subject `json:"subjects"`
	// NoDocker and NoKEV say why those are missing, if they are.
	NoDocker string `json:"no_docker,omitempty"`
	NoKEV    string `json:"no_kev,omitempty"`
	// Incomplete is set if a feed failed, so that another try may find more.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Subject is one system, image or lockfile.
type Subject struct {
	Kind Kind `json:"kind"`
	// Name is a lockfile's path, an image's name or a target's.
	Name      string         `json:"name,omitempty"`
	Ecosystem pkgs.Ecosystem `json:"ecosystem,omitempty"`
	Manager   pkgs.Manager   `json:"manager,omitempty"`
	// Sudo is set where Pipe is not root.
	Sudo bool `json:"sudo,omitempty"`
	// Containers run the image.
	Containers []server.Container `json:"containers,omitempty"`

	Checked int `json:"checked"`
	// Findings have a fix or are exploited, worst first. Unfixed counts the other flaws.
	Findings []Finding `json:"findings,omitempty"`
	Unfixed  int       `json:"unfixed,omitempty"`
	// Unknown says why some or all of it could not be judged.
	Unknown string `json:"unknown,omitempty"`

	packages []pkgs.Package
}

// Title names the subject for a person.
func (s Subject) Title() string {
	switch {
	case s.Kind == Server:
		return "this server"
	case s.Name == "":
		return string(s.Kind)
	case s.Kind == Images:
		return "image " + s.Name
	case s.Kind == Targets:
		return "target " + s.Name
	default:
		return s.Name
	}
}

// Fixable returns the findings that have a fix.
func (s Subject) Fixable() []Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.Fix == "" })
}

// Finding is one flaw in one package.
type Finding struct {
	// ID is a CVE where there is one.
	ID      string       `json:"id"`
	Package pkgs.Package `json:"package"`
	Fix     string       `json:"fix,omitempty"`
	// Summary is the advisory's own text.
	Summary    string        `json:"summary,omitempty"`
	Severity   feed.Severity `json:"severity,omitempty"`
	Exploited  bool          `json:"exploited,omitempty"`
	Ransomware bool          `json:"ransomware,omitempty"`
}

// Urgent findings deserve an alert.
func (f Finding) Urgent() bool { return f.Fix != "" && (f.Exploited || f.Severity >= feed.High) }

// Compare puts exploited findings first, then fixable ones, then the more severe.
func (f Finding) Compare(other Finding) int {
	return cmp.Or(trueFirst(f.Exploited, other.Exploited), trueFirst(f.Fix != "", other.Fix != ""), cmp.Compare(other.Severity, f.Severity),
		cmp.Compare(f.Package.Name, other.Package.Name), cmp.Compare(f.Package.Version, other.Package.Version), cmp.Compare(f.ID, other.ID))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// Within returns the part of the report that is in the scope.
func (r Report) Within(scope Scope) Report {
	r.Subjects = slices.DeleteFunc(slices.Clone(r.Subjects), func(s Subject) bool { return !scope.Covers(s) })
	if scope != "" && Kind(scope) != Images {
		r.NoDocker = ""
	}
	return r
}

// With returns the report with a newer scan of one scope in place of that part.
func (r Report) With(scope Scope, newer Report) Report {
	if scope == "" {
		return newer
	}
	r.Subjects = append(slices.DeleteFunc(slices.Clone(r.Subjects), scope.Covers), newer.Subjects...)
	return r
}
