// Package remedy turns a scan into the steps of a plan.
//
// Every name in a step has matched a pattern and is quoted, so nothing in a
// package database, a lockfile, a label or a feed can add to a command.
package remedy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	// maxSteps keeps a whole patch within the 50 entries of the journal, and so undoable.
	maxSteps = 40
	longStep = 30 * time.Minute
)

// Part is the steps that patch one subject.
type Part struct {
	// Subject is its title in a scan, and Fixable what it had then.
	Subject string `json:"subject"`
	Fixable int    `json:"fixable"`
	// Container, for an image, is one that is recreated. Others may keep the old image, under the same name.
	Container string `json:"container,omitempty"`
	// Key is the same for the same attempt at the same flaws.
	Key string `json:"key"`
	// Does says what the steps do.
	Does  string       `json:"does"`
	Steps []sdk.Action `json:"steps"`
	// Image and Digest remember where an image that is fixed in place came from.
	Image  string `json:"image,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Fruitless reports whether a later scan finds no less to fix.
func (p Part) Fruitless(after scan.Report) bool {
	return p.Fixable > 0 && slices.ContainsFunc(after.Subjects, func(s scan.Subject) bool {
		same := s.Title() == p.Subject
		if p.Container != "" {
			same = slices.ContainsFunc(s.Containers, func(c server.Container) bool { return c.Name == p.Container })
		}
		return same && len(s.Fixable()) >= p.Fixable
	})
}

// Line names the part for a person.
func (p Part) Line() string { return strings.TrimPrefix(p.Subject+": "+p.Does, ": ") }

// Plan is a whole patch.
type Plan struct {
	Parts []Part `json:"parts"`
	// Skipped says what is left out and why, a sentence each.
	Skipped []string `json:"skipped,omitempty"`
}

// Steps returns the steps of all parts.
func (p Plan) Steps() (steps []sdk.Action) {
	for _, part := range p.Parts {
		steps = append(steps, part.Steps...)
	}
	return steps
}

// Planner makes one plan.
type Planner struct {
	Reader scan.Reader
	Now    time.Time
	HubURL string
	// Images run the package managers, by language.
	Images map[string]string
	// NoDocker says why there are no containers, if there are none.
	NoDocker string
	// Workshop is the directory of projects whose files nobody vouches for.
	Workshop string
	// Paused holds the keys of parts that lately did not help.
	Paused map[string]time.Time
	// Digests holds each earlier Part.Digest by its image.
	Digests map[string]string

	plan Plan
	// bumped are the directories whose dependencies change.
	bumped []string
}

// Plan covers the server, applications, images and targets, in that order.
func (p *Planner) Plan(ctx context.Context, report scan.Report) Plan {
	each := func(kind scan.Kind, plan func(scan.Subject)) {
		for _, subject := range report.Within(scan.Scope(kind)).Subjects {
			if len(subject.Fixable()) > 0 {
				plan(subject)
			}
		}
	}
	each(scan.Server, p.planSystem)
	each(scan.Apps, p.planApp)
	p.planImages(ctx, report)
	each(scan.Targets, p.planSystem)
	if len(p.plan.Parts) > 0 {
		if cleanup, ok := Cleanup(ctx, p.Reader, p.NoDocker == "", p.Now); ok {
			p.plan.Parts = append(p.plan.Parts, Part{Does: "clean up", Steps: []sdk.Action{cleanup}})
		}
	}
	return p.plan
}

// add reports whether the part is now in the plan.
func (p *Planner) add(subject scan.Subject, part Part) bool {
	fixable, hash := subject.Fixable(), sha256.New()
	fmt.Fprintln(hash, subject.Title(), part.Does)
	for _, f := range fixable {
		fmt.Fprintln(hash, f.ID, f.Package.Name, f.Package.Version, f.Fix)
	}
	part.Subject, part.Fixable, part.Key = subject.Title(), len(fixable), fmt.Sprintf("%.8x", hash.Sum(nil))
	switch _, paused := p.Paused[part.Key]; {
	case paused:
		p.skip(subject, "the same attempt did not help within the last day; /patch --again repeats it")
	case len(p.plan.Steps())+len(part.Steps) > maxSteps:
		p.skip(subject, "one patch has room for no more; run /patch once more")
	default:
		p.plan.Parts = append(p.plan.Parts, part)
		return true
	}
	return false
}

func (p *Planner) skip(subject scan.Subject, why string) {
	if line := subject.Title() + ": " + strings.TrimSuffix(why, ".") + "."; !slices.Contains(p.plan.Skipped, line) {
		p.plan.Skipped = append(p.plan.Skipped, line)
	}
}

func (p *Planner) planSystem(subject scan.Subject) {
	names, held := binaries(subject)
	if len(held) > 0 {
		p.skip(subject, show.List(held, 5)+" is on hold, or has no metapackage to upgrade")
	}
	if len(names) == 0 {
		return
	}
	step := command(upgradeScript(subject.Manager, names, subject.Sudo), "/")
	if subject.Kind == scan.Targets {
		step.Target = subject.Name
	}
	p.add(subject, Part{Does: "upgrade " + show.List(names, 8), Steps: []sdk.Action{step}})
}

// binaries lists the packages to upgrade, and the sources that have none.
func binaries(subject scan.Subject) (names, held []string) {
	for _, f := range subject.Fixable() {
		if names = append(names, f.Package.Binaries...); len(f.Package.Binaries) == 0 {
			held = append(held, f.Package.Name)
		}
	}
	return distinct(names), distinct(held)
}

// upgradeScript installs no new package except as a dependency, removes none
// and keeps edited configuration files. Only its last line must succeed: one
// dead repository should not hold up the fixes of the others.
func upgradeScript(manager pkgs.Manager, names []string, sudo bool) string {
	root := asRoot(sudo)
	switch manager {
	case pkgs.Apk:
		return root + words("apk", "upgrade", "--no-cache") + " " + words(names...)
	case pkgs.Dnf:
		return root + words("dnf", "-y", "--refresh", "upgrade") + " " + words(names...)
	default:
		root += "env DEBIAN_FRONTEND=noninteractive "
		apt := root + "apt-get -q -o DPkg::Lock::Timeout=300 "
		return root + "dpkg --configure -a --force-confdef --force-confold\n" + apt + "clean\n" + apt + "update\n" +
			apt + "-y -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold --no-remove --only-upgrade install " + words(names...)
	}
}

func asRoot(sudo bool) string {
	if sudo {
		return "sudo -n "
	}
	return ""
}

func command(script, dir string) sdk.Action {
	return sdk.Action{Target: sdk.HostTarget, Command: &sdk.Shell{Script: script, Dir: dir, Timeout: longStep}}
}

func words(list ...string) string {
	quoted := make([]string, len(list))
	for i, word := range list {
		quoted[i] = sdk.Quote(word)
	}
	return strings.Join(quoted, " ")
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// literal makes a validated name or version match only itself in sed.
func literal(text string) string {
	return strings.NewReplacer(".", "[.]", "+", "[+]", "^", `\^`).Replace(text)
}
