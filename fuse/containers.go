package fuse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/fuse/internal/shell"
	"github.com/pipe-chatops/pipe/security/classify"
)

// inspect prints one line for each container, as judgeContainers reads it.
const inspect = `docker container inspect -f '{{.Name}} {{.State.Status}} {{.State.ExitCode}} {{.State.StartedAt}} ` +
	`{{if .State.Health}}{{.State.Health.Status}}{{else}}none{{end}} {{with index .Config.Labels "com.docker.compose.service"}}compose{{else}}alone{{end}}'`

func (p *planner) planContainers(ctx context.Context, effects classify.Effects) {
	for _, op := range effects.Containers {
		p.planContainer(ctx, op)
	}
	for _, op := range effects.Projects {
		p.planProject(ctx, op, !mayRepair(effects))
	}
}

func (p *planner) planContainer(ctx context.Context, op classify.ContainerOp) {
	switch op.Verb {
	case "start", "restart", "unpause":
		p.probeSites = true
		p.addLoad(service{Name: "container " + op.Name, Reload: command{Text: p.Work.privileged(shell.Join("docker", "restart", op.Name))}})
		p.addCheck(check{
			Name: "container " + op.Name + " runs and is healthy", Kind: checkContainer, Needs: "docker", Demanded: true,
			Script: p.Work.privileged(inspect + " " + shell.Quote(op.Name)), Retries: 10, Pause: 3 * time.Second, Steady: true,
		})
		if op.Verb != "restart" {
			p.holdState(ctx, state{Kind: containerActivity, Subject: op.Name})
		}
	case "stop", "kill", "pause":
		p.probeSites, p.stops = true, true
		p.holdState(ctx, state{Kind: containerActivity, Subject: op.Name})
	case "rm":
		p.probeSites, p.stops = true, true
		p.gap("the removal of container " + op.Name)
	default:
		p.gap(fmt.Sprintf("docker %s %s", op.Verb, op.Name))
	}
}

func (p *planner) planProject(ctx context.Context, op classify.ComposeOp, blocks bool) {
	if len(op.Program) == 0 {
		return
	}
	compose := func(words ...string) string {
		return p.Work.privileged(shell.Join(slices.Concat(op.Program, words)...))
	}
	with := func(words ...string) string { return compose(append(words, op.Services...)...) }
	switch op.Verb {
	case "up", "start", "restart":
		p.probeSites = true
		p.addValidator(ctx, check{
			Name: compose("config", "-q"), Script: compose("config", "-q"), Dir: op.Dir, Needs: shell.Quote(op.Program[0]),
			Blocks: blocks, OnlyBefore: blocks,
		})
		reload := with("up", "-d")
		if op.Verb == "restart" {
			reload = with("restart")
		}
		// A first start that its own inverse takes down has no earlier files to go back to.
		if !p.hasInverse || p.hasRun(ctx, op.Dir) {
			p.addLoad(service{Name: "project " + op.Dir, Roots: []string{op.Dir}, Reload: command{Text: reload, Dir: op.Dir}})
		}
		p.addCheck(check{
			Name: "the containers of " + op.Dir + " are up", Kind: checkContainer, Dir: op.Dir, Needs: "docker", Demanded: true,
			Script: fmt.Sprintf("ids=$(%s 2>/dev/null)\n[ -n \"$ids\" ] || { echo there are none; exit 1; }\n%s $ids",
				with("ps", "-a", "-q"), p.Work.privileged(inspect)),
			Retries: 12, Pause: 5 * time.Second, Steady: true,
		})
		if op.Verb == "up" {
			p.gap(replacementGap + "containers and images")
		}
	case "down", "stop", "kill":
		p.probeSites, p.stops = true, true
		p.holdState(ctx, state{Kind: projectActivity, Subject: op.Dir, Program: op.Program, Services: op.Services})
		if op.Verb == "down" {
			p.gap("the loss of data in removed containers or volumes")
		}
	case "pull", "build":
		p.gap(replacementGap + "images")
	default:
		p.gap("compose " + op.Verb)
	}
}

// hasRun reports whether a Compose project in dir may have containers.
func (p *planner) hasRun(ctx context.Context, dir string) bool {
	ids, err := p.machine.output(ctx, p.Work.privileged(shell.Join("docker", "ps", "-aq", "--filter", "label=com.docker.compose.project.working_dir="+dir)), nil)
	return err != nil || strings.TrimSpace(ids) != ""
}

// judgeContainers accepts a Compose service that has finished well, such as a
// migration, as long as another one runs.
func judgeContainers(out Output) finding {
	if out.ExitCode != 0 {
		return finding{Verdict: failed, Detail: out.complaint()}
	}
	var faults, running []string
	final := false
	for line := range strings.Lines(out.Text) {
		fields := strings.Fields(line)
		if len(fields) != 6 || !strings.HasPrefix(line, "/") {
			continue
		}
		name, status, exitCode, started, health, origin := fields[0][1:], fields[1], fields[2], fields[3], fields[4], fields[5]
		switch {
		case status == "exited" && exitCode == "0" && origin == "compose":
		case status != "running":
			faults = append(faults, fmt.Sprintf("%s is %s (exit code %s)", name, status, exitCode))
			// With a restart policy it would be "restarting".
			final = final || status == "exited"
		case health == "unhealthy" || health == "starting":
			faults = append(faults, name+" is "+health)
		default:
			running = append(running, name+started)
		}
	}
	if len(faults)+len(running) == 0 {
		faults = append(faults, "nothing is running")
	}
	if len(faults) > 0 {
		return finding{Verdict: failed, Detail: listed(faults), final: final}
	}
	slices.Sort(running)
	return finding{Verdict: passed, instance: strings.Join(running, " ")}
}
