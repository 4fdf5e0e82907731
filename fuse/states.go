package fuse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/fuse/internal/shell"
	"github.com/pipe-chatops/pipe/security/classify"
)

type stateKind string

const (
	unitActivity      stateKind = "unit"
	unitEnablement    stateKind = "autostart of"
	containerActivity stateKind = "container"
	projectActivity   stateKind = "project"
	repository        stateKind = "repository"
	crontab           stateKind = "crontab"
	firewall          stateKind = "firewall"
	routing           stateKind = "network"
)

// state is something other than a file that a change may alter. It is saved
// as the commands that lead back to it, so an inverse is never a blind
// opposite: starting what already ran leaves nothing to undo.
type state struct {
	Kind    stateKind `json:"kind"`
	Subject string    `json:"subject"`
	// BranchOnly leaves a repository's commit out, so that undoing a checkout
	// does not rewind what the old branch has gained since.
	BranchOnly bool `json:"branch_only,omitempty"`
	// Program and Services choose a Compose project.
	Program  []string `json:"program,omitempty"`
	Services []string `json:"services,omitempty"`
}

// held is a state around a change. After is empty until the change has run.
type held struct {
	State  state     `json:"state"`
	Before []command `json:"before"`
	After  []command `json:"after,omitempty"`
}

func (h held) changed() bool { return !slices.Equal(h.Before, h.After) }

func (s state) String() string { return strings.TrimSpace(string(s.Kind) + " " + s.Subject) }

// isContent reports whether services read this state, so that it must be
// back before they are reloaded.
func (s state) isContent() bool { return s.Kind == repository || s.Kind == crontab }

// holdState adds a state to the plan, or says that it cannot be read.
func (p *planner) holdState(ctx context.Context, s state) bool {
	if slices.ContainsFunc(p.Work.States, func(other state) bool { return other.String() == s.String() }) {
		return true
	}
	commands, err := p.machine.hold(ctx, p.Work, s)
	if err != nil {
		p.gap(fmt.Sprintf("%s, whose state it cannot read (%s)", s, lastLines(err.Error(), 1)))
		p.NoBackup = p.NoBackup || s.Kind == crontab
		return false
	}
	p.Work.States = append(p.Work.States, s)
	p.ways = append(p.ways, "runs: "+commandLine(commands))
	return true
}

// guardState holds a state whose change could lock people out, or warns that it cannot.
func (p *planner) guardState(ctx context.Context, s state) bool {
	if !p.holdState(ctx, s) {
		p.warn(unguardedWarning)
		return false
	}
	p.Work.Guarded = true
	return true
}

func commandLine(commands []command) string {
	var texts []string
	for _, c := range commands {
		text := c.String()
		if c.Input != "" {
			text += " (with the saved copy)"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

// hold returns the commands that would bring a state back to what it is now.
func (m Machine) hold(ctx context.Context, w work, s state) ([]command, error) {
	h := holder{m, w}
	switch s.Kind {
	case unitActivity, unitEnablement:
		return h.unit(ctx, s)
	case containerActivity:
		return h.container(ctx, s.Subject)
	case projectActivity:
		return h.project(ctx, s)
	case repository:
		return h.repository(ctx, s.Subject, s.BranchOnly)
	case crontab:
		return h.crontab(ctx, s.Subject)
	case routing:
		return h.routing(ctx)
	default:
		return h.firewall(ctx, s.Subject)
	}
}

type holder struct {
	machine Machine
	work    work
}

func (h holder) command(words ...string) command {
	return command{Text: h.work.privileged(shell.Join(words...))}
}

func (h holder) ask(ctx context.Context, words ...string) (string, error) {
	text, err := h.machine.output(ctx, h.command(words...).Text, nil)
	return strings.TrimSpace(text), err
}

func (h holder) unit(ctx context.Context, s state) ([]command, error) {
	property := "ActiveState"
	if s.Kind == unitEnablement {
		property = "UnitFileState"
	}
	value, err := h.machine.unitProperties(ctx, s.Subject, property)
	if err != nil {
		return nil, err
	}
	var verbs []string
	switch strings.TrimSpace(value) {
	case "active", "activating", "reloading":
		verbs = []string{"start"}
	case "inactive", "failed", "deactivating":
		verbs = []string{"stop"}
	case "masked", "masked-runtime":
		verbs = []string{"mask"}
	case "enabled", "enabled-runtime":
		verbs = []string{"unmask", "enable"}
	case "disabled", "":
		verbs = []string{"unmask", "disable"}
	default:
		verbs = []string{"unmask"}
	}
	var commands []command
	for _, verb := range verbs {
		commands = append(commands, h.command("systemctl", verb, s.Subject))
	}
	return commands, nil
}

func (h holder) container(ctx context.Context, name string) ([]command, error) {
	status, err := h.ask(ctx, "docker", "container", "inspect", "-f", "{{.State.Status}}", name)
	switch {
	case err != nil:
		return nil, err
	case status == "paused":
		return []command{h.command("docker", "pause", name)}, nil
	case status == "running" || status == "restarting":
		return []command{h.command("docker", "start", name)}, nil
	}
	return []command{h.command("docker", "stop", name)}, nil
}

func (h holder) project(ctx context.Context, s state) ([]command, error) {
	compose := func(words ...string) command {
		c := h.command(slices.Concat(s.Program, words, s.Services)...)
		c.Dir = s.Subject
		return c
	}
	script := fmt.Sprintf("ids=$(%s 2>/dev/null) || exit\n[ -z \"$ids\" ] || %s $ids", compose("ps", "-q").Text, h.work.privileged(inspect))
	text, err := succeeded(h.machine.run(ctx, Script{Text: script, Dir: s.Subject}))
	if err != nil {
		return nil, err
	}
	if strings.Contains(text, " running ") || strings.Contains(text, " restarting ") {
		return []command{compose("up", "-d")}, nil
	}
	return []command{compose("stop")}, nil
}

func (h holder) repository(ctx context.Context, dir string, branchOnly bool) ([]command, error) {
	text, err := h.ask(ctx, "git", "-C", dir, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	fields := strings.Fields(text)
	if err != nil || len(fields) != 2 {
		return nil, fmt.Errorf("it has no commit, or git refuses it: %w", err)
	}
	branch, onBranch := strings.CutPrefix(fields[1], "refs/heads/")
	if !onBranch {
		return []command{h.command("git", "-C", dir, "checkout", "--detach", fields[0])}, nil
	}
	commands := []command{h.command("git", "-C", dir, "checkout", branch)}
	if !branchOnly {
		commands = append(commands, h.command("git", "-C", dir, "reset", "--keep", fields[0]))
	}
	return commands, nil
}

func (h holder) crontab(ctx context.Context, user string) ([]command, error) {
	program := []string{"crontab"}
	if user != "" {
		program = append(program, "-u", user)
	}
	table, err := h.machine.output(ctx, h.command(append(program, "-l")...).Text, nil)
	// An empty table stands in for none, since "crontab -r" fails if repeated.
	if err != nil && !strings.Contains(err.Error(), "no crontab") && !strings.Contains(err.Error(), "No such file") {
		return nil, err
	}
	install := h.command(append(program, "-")...)
	install.Input = table
	return []command{install}, nil
}

// inverse returns the commands that lead from one reading of a state to another.
func inverse(from, to []command) []command {
	is := func(commands []command, word string) bool {
		return len(commands) == 1 && strings.Contains(commands[0].Text, word)
	}
	switch {
	case is(from, "docker pause ") && is(to, "docker start "):
		return []command{{Text: strings.Replace(to[0].Text, "docker start ", "docker unpause ", 1)}}
	case len(to) == 2 && len(from) == 2 && to[0] == from[0]:
		// The branch is checked out already, or the unit not masked.
		return to[1:]
	}
	return to
}

func (p *planner) planRepos(ctx context.Context, ops []classify.RepoOp) {
	for _, op := range ops {
		repo := state{Kind: repository, Subject: op.Dir, BranchOnly: !slices.ContainsFunc(ops, func(other classify.RepoOp) bool {
			return other.Dir == op.Dir && !slices.Contains([]string{"checkout", "switch", "fetch"}, other.Verb)
		})}
		switch op.Verb {
		case "pull", "merge", "commit", "rebase", "cherry-pick", "revert", "switch", "am":
			p.holdState(ctx, repo)
		case "checkout", "reset":
			p.holdState(ctx, repo)
			// Confined, since a repository's settings can name programs to run.
			if status, err := succeeded(p.machine.run(ctx, Script{Text: "git status --porcelain -uno", Dir: op.Dir, Confine: true})); err != nil || status != "" {
				p.gap("the loss of uncommitted changes in " + op.Dir)
			}
		case "fetch":
		default:
			p.gap("git " + op.Verb)
		}
	}
}

func (p *planner) planCrontabs(ctx context.Context, users []string) {
	for _, user := range users {
		p.holdState(ctx, state{Kind: crontab, Subject: user})
	}
}
