package workshop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/workshop/internal/stack"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// portLabel keeps a port for a deployment while it is stopped.
const portLabel = "pipe.workshop.port"

func (b *bench) deploy(ctx context.Context, r request) (sdk.Reply, error) {
	return b.then(ctx, func() (sdk.Plan, error) {
		p, err := b.open(ctx, r.Name)
		if err != nil {
			return sdk.Plan{}, err
		}
		old, err := b.deployed(ctx, p)
		if err != nil {
			return sdk.Plan{}, err
		}
		kind := cmp.Or(stack.Kind(r.Image), p.files.Kind())
		if r.Image == "" && r.Command != "" {
			kind = p.files.Language()
		}
		plan := b.planContainer
		if kind == stack.Compose {
			plan = b.planCompose
		}
		ready, err := plan(ctx, launch{project: p, request: r, kind: kind, old: old})
		if len(old) > 0 {
			ready.Warnings = append(ready.Warnings, "It replaces the present deployment, which /undo does not bring back.")
		}
		ready.Ask = true
		return ready, err
	}, func() (sdk.Reply, error) { return b.greet(ctx, r.Name) })
}

// launch is a deployment to be planned.
type launch struct {
	project
	request request
	kind    stack.Kind
	old     []server.Container
}

// planContainer builds first, so that a failed build leaves the old deployment running.
func (b *bench) planContainer(ctx context.Context, l launch) (plan sdk.Plan, err error) {
	recipe := l.files.Recipe(l.kind, b.reader(ctx, l.project))
	recipe.Start, recipe.Port = cmp.Or(l.request.Command, recipe.Start), cmp.Or(l.request.Port, recipe.Port)
	switch {
	case recipe.Port < 1 || recipe.Port > 65535:
		return plan, fmt.Errorf("%d is not a port. Give the one that the app listens on.", recipe.Port)
	case strings.HasPrefix(string(l.kind), "-"):
		return plan, fmt.Errorf("%.60q is not an image.", l.kind)
	case recipe.Start == "" && l.kind != stack.Dockerfile:
		return plan, fmt.Errorf("Pipe cannot tell how %s is started. Give the command that starts it, or add a Dockerfile.", l.name)
	}
	port, err := b.freePort(ctx, l.project)
	if err != nil {
		return plan, err
	}
	plan.Title = fmt.Sprintf("Run %s (%s) at http://127.0.0.1:%d", l.name, l.kind, port)
	name := l.deployment()
	run, inverse := b.runWords(l.project, port, recipe.Port), []string{join("docker", "rm", "--force", "--volumes", name)}
	if l.kind == stack.Dockerfile {
		build := command("docker", "build", "--force-rm", "--tag", name, l.dir)
		build.Command.Timeout, build.Command.MaxOutput = time.Duration(b.BuildTimeout), maxOutput
		// A backup also ties the approval to the file's content.
		build.Safeguards.Backups = []string{l.dir + "/Dockerfile"}
		plan.Steps = append(plan.Steps, build)
		// Images commonly start as root and then give it up, which takes the usual capabilities.
		run = append(run, "--cap-drop=NET_RAW", "--cap-drop=MKNOD", name)
		inverse = append(inverse, join("docker", "rmi", "--force", name))
	} else {
		if recipe.Install != "" {
			install := b.inContainer(l.project, l.kind, recipe.Install)
			install.Container.Timeout = time.Duration(b.BuildTimeout)
			plan.Steps = append(plan.Steps, install)
		}
		run = append(run, b.fromSource(l, recipe.Start)...)
	}
	start := command(run...)
	if len(l.old) > 0 {
		start.Command.Script = join(append([]string{"docker", "rm", "--force"}, names(l.old)...)...) + " && " + start.Command.Script
	}
	// The undo that follows a failed check takes the log with it, so the check quotes its end.
	stillUp := fmt.Sprintf("sleep 2; docker inspect -f '{{.State.Status}} {{.RestartCount}}' %[1]s | grep -qx 'running 0' || { docker logs --tail 6 %[1]s; false; }", name)
	start.Safeguards = sdk.Safeguards{After: []string{stillUp}, Inverse: inverse}
	plan.Steps = append(plan.Steps, start)
	return plan, nil
}

func (b *bench) runWords(p project, outer, inner int) []string {
	return []string{
		"docker", "run", "--detach", "--name=" + p.deployment(), fmt.Sprintf("--publish=127.0.0.1:%d:%d", outer, inner),
		fmt.Sprintf("--label=%s=%d", portLabel, outer), "--restart=unless-stopped", "--log-driver=local",
		fmt.Sprintf("--memory=%dm", b.MemoryMB), fmt.Sprintf("--cpus=%g", b.CPUs), fmt.Sprintf("--pids-limit=%d", b.Processes),
		"--security-opt=no-new-privileges", fmt.Sprintf("--env=PORT=%d", inner), "--env=HOST=0.0.0.0",
	}
}

// fromSource returns the rest of a "docker run" that serves the project's directory from a stock image.
func (b *bench) fromSource(l launch, start string) []string {
	volume := "--volume=" + l.dir + ":/work"
	if l.kind == stack.Static {
		volume += ":ro"
	}
	words := []string{"--cap-drop=ALL", "--user=" + l.owner, volume, "--workdir=/work", "--env=HOME=/tmp"}
	for _, variable := range l.kind.Env() {
		words = append(words, "--env="+variable)
	}
	return append(words, "--entrypoint=sh", b.image(l.kind), "-c", start)
}

// freePort returns the project's own port if it has one, and else the lowest that nothing uses or keeps.
func (b *bench) freePort(ctx context.Context, p project) (int, error) {
	kept, err := b.lines(ctx, "docker", "ps", "--all", "--filter=label="+portLabel, `--format={{.Names}} {{.Label "`+portLabel+`"}}`)
	if err != nil {
		return 0, err
	}
	listening, err := server.QueryPorts.Ask(ctx, b.call)
	if err != nil {
		return 0, err
	}
	taken := map[int]bool{}
	for _, port := range listening {
		taken[port.Number] = true
	}
	for _, line := range kept {
		name, number, _ := strings.Cut(line, " ")
		port, _ := strconv.Atoi(number)
		if name == p.deployment() && port >= b.FirstPort && port <= b.LastPort {
			return port, nil
		}
		taken[port] = true
	}
	for port := b.FirstPort; port <= b.LastPort; port++ {
		if !taken[port] {
			return port, nil
		}
	}
	return 0, errors.New("Every port of the workshop's is taken. Remove a project, or raise plugins.workshop.last_port.")
}

// greet reports on a new deployment as it really is.
func (b *bench) greet(ctx context.Context, name string) (sdk.Reply, error) {
	containers, err := b.running(ctx, name)
	if err != nil {
		return sdk.Reply{}, err
	}
	text := fmt.Sprintf("**%s**: %s.", sdk.Escape(name), b.state(containers))
	for _, c := range containers {
		if i := slices.IndexFunc(c.Published, func(p server.Published) bool { return p.Protocol == "tcp" }); i >= 0 {
			text += b.probe(ctx, c.Published[i])
			break
		}
	}
	return sdk.Reply{Text: text + " /undo removes the deployment."}, nil
}

// probe returns a sentence, unless curl is missing.
func (b *bench) probe(ctx context.Context, port server.Published) string {
	url := fmt.Sprintf("http://127.0.0.1:%d/", port.Port)
	for range 5 {
		result, err := b.read(ctx, join("curl", "-s", "-o", "/dev/null", "-m", "3", "-w", "%{http_code}", url)+" || sleep 1")
		status, unreadable := strconv.Atoi(strings.TrimSpace(result.Output))
		if err != nil || unreadable != nil {
			return ""
		}
		if status > 0 {
			return fmt.Sprintf(" %s answers with HTTP %d.", url, status)
		}
	}
	return fmt.Sprintf(" %s does not answer HTTP yet. If it should, read the logs: the app must listen on 0.0.0.0:%d.", url, port.Inner)
}
