package fuse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// checkKind says how a check is carried out. The zero value runs Script.
type checkKind string

const (
	checkSyntax    checkKind = "syntax"
	checkUnit      checkKind = "unit"
	checkContainer checkKind = "container"
	checkSite      checkKind = "site"
)

// exitMissing is how a shell reports that a program is not installed.
const exitMissing = 127

// check is something that should hold after a change. It also runs before,
// and one that failed then cannot cause a restore: that would block its repair.
type check struct {
	Name    string    `json:"name"`
	Kind    checkKind `json:"kind,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Script  string    `json:"script,omitempty"`
	Dir     string    `json:"dir,omitempty"`
	// Needs is the program without which the check is reported as unchecked.
	Needs string `json:"needs,omitempty"`

	OnlyBefore bool `json:"only_before,omitempty"`
	OnlyAfter  bool `json:"only_after,omitempty"`
	// Blocks stops the change if the check fails before it.
	Blocks bool `json:"blocks,omitempty"`
	// Demanded fails the change even if the check failed before it too.
	Demanded bool `json:"demanded,omitempty"`
	// Advisory only reports.
	Advisory bool `json:"advisory,omitempty"`
	// Fresh marks a file that the change creates, which may well be empty.
	Fresh bool `json:"fresh,omitempty"`

	// After the change the check waits for Settle, and makes Retries further
	// attempts, Pause apart. With Steady it must pass twice, as the same process.
	Settle  time.Duration `json:"settle,omitempty"`
	Retries int           `json:"retries,omitempty"`
	Pause   time.Duration `json:"pause,omitempty"`
	Steady  bool          `json:"steady,omitempty"`
}

// verdict is a check's result. The zero value is "unchecked", never "passed".
type verdict string

const (
	passed verdict = "passed"
	failed verdict = "failed"
)

type finding struct {
	Verdict verdict `json:"verdict,omitempty"`
	// Detail stays out of the journal, since it may quote a file.
	Detail string `json:"-"`
	// instance tells one run of a service from the next.
	instance string
	// final is set on a failure that waiting cannot mend.
	final bool
}

func unchecked(why string) finding { return finding{Detail: why} }

func (p *planner) addCheck(c check) {
	i := slices.IndexFunc(p.Work.Checks, func(other check) bool {
		return other.Name == c.Name && other.OnlyBefore == c.OnlyBefore
	})
	if i < 0 {
		p.Work.Checks = append(p.Work.Checks, c)
	}
}

// addValidator adds a check that runs a program, and says if that is missing.
func (p *planner) addValidator(ctx context.Context, c check) {
	if !p.machine.has(ctx, c.Needs) {
		p.note("Unchecked: %s, because %s is not installed.", c.Name, c.Needs)
	}
	p.addCheck(c)
}

func (p *planner) noteChecks() {
	var before, after []string
	for _, c := range p.Work.Checks {
		if slices.ContainsFunc(p.Notes, func(note string) bool { return strings.HasPrefix(note, "Unchecked: "+c.Name+",") }) {
			continue
		}
		if c.Blocks {
			before = append(before, c.Name)
		}
		if !c.OnlyBefore {
			after = append(after, c.Name)
		}
	}
	if len(before) > 0 {
		p.note("Checks first: %s.", strings.Join(before, "; "))
	}
	if len(after) > 0 {
		p.note("Checks afterwards: %s.", strings.Join(after, "; "))
	}
}

func (m Machine) has(ctx context.Context, program string) bool {
	_, err := m.output(ctx, "command -v "+program, nil)
	return err == nil
}

// attempt carries a check out once.
func (m Machine) attempt(ctx context.Context, c check) finding {
	switch c.Kind {
	case checkSyntax:
		return m.checkSyntax(ctx, c)
	case checkSite:
		return m.checkSite(ctx, c.Subject)
	}
	script := c.Script
	if c.Needs != "" {
		script = fmt.Sprintf("command -v %s >/dev/null || exit %d\n%s", c.Needs, exitMissing, script)
	}
	out, err := m.run(ctx, Script{Text: script, Dir: c.Dir})
	switch {
	case err != nil:
		return finding{Verdict: failed, Detail: err.Error()}
	case c.Needs != "" && out.ExitCode == exitMissing:
		return unchecked(c.Needs + " is not installed")
	case c.Kind == checkUnit:
		return judgeUnit(out)
	case c.Kind == checkContainer:
		return judgeContainers(out)
	case out.ExitCode == 0:
		return finding{Verdict: passed}
	case c.Needs != "" && m.lacksRights(ctx, c, out):
		return unchecked("Pipe is not root")
	}
	return finding{Verdict: failed, Detail: out.complaint()}
}

// lacksRights tells a validator that could not look from one that found a fault.
func (m Machine) lacksRights(ctx context.Context, c check, out Output) bool {
	if strings.HasPrefix(c.Script, "sudo ") {
		return strings.HasPrefix(out.Text, "sudo: ")
	}
	if !strings.Contains(out.Text, "Permission denied") && !strings.Contains(out.Text, "no hostkeys available") {
		return false
	}
	uid, err := m.output(ctx, "id -u", nil)
	return err == nil && strings.TrimSpace(uid) != "0"
}

// await repeats a check until it passes or runs out of attempts.
func (m Machine) await(ctx context.Context, c check) finding {
	const stopped = "the wait was stopped"
	if !pause(ctx, c.Settle) {
		return unchecked(stopped)
	}
	var previous finding
	for attempt := 0; ; attempt++ {
		found := m.attempt(ctx, c)
		steady := !c.Steady || previous.Verdict == passed && previous.instance == found.instance
		switch {
		case ctx.Err() != nil:
			return unchecked(stopped)
		case found.Verdict == passed && !steady && attempt > c.Retries:
			return finding{Verdict: failed, Detail: "it keeps restarting"}
		case found.Verdict == failed && (found.final || attempt >= c.Retries), found.Verdict == passed && steady, found.Verdict == "":
			return found
		}
		previous = found
		if !pause(ctx, c.Pause) {
			return unchecked(stopped)
		}
	}
}

// baseline runs the checks once, before the change.
func (m Machine) baseline(ctx context.Context, checks []check) []finding {
	return concurrently(checks, func(_ int, c check) finding {
		if c.OnlyAfter {
			return finding{}
		}
		return m.attempt(ctx, c)
	})
}

// verify runs the checks after the change. It does not wait for what was
// failing already, unless the change was meant to bring that up.
func (m Machine) verify(ctx context.Context, checks []check, baseline []finding) []finding {
	return concurrently(checks, func(i int, c check) finding {
		if c.OnlyBefore {
			return finding{}
		}
		if c.Advisory || baseline[i].Verdict == failed && !c.Demanded {
			c.Retries = 0
		}
		return m.await(ctx, c)
	})
}

func concurrently(checks []check, run func(int, check) finding) []finding {
	findings := make([]finding, len(checks))
	var group errgroup.Group
	// An SSH server allows ten sessions on a connection.
	group.SetLimit(8)
	for i, c := range checks {
		group.Go(func() error {
			findings[i] = run(i, c)
			return nil
		})
	}
	_ = group.Wait()
	return findings
}
