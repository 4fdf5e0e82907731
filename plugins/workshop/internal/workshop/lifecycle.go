package workshop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// toggle stops or starts a deployment's containers, without running any file of the project's.
func (b *bench) toggle(ctx context.Context, r request) (sdk.Reply, error) {
	return b.then(ctx, func() (sdk.Plan, error) {
		containers, err := b.running(ctx, r.Name)
		return sdk.One(command(append([]string{"docker", r.Operation}, names(containers)...)...)), err
	}, func() (sdk.Reply, error) {
		containers, err := b.running(ctx, r.Name)
		return sdk.Reply{Text: fmt.Sprintf("**%s**: %s.", sdk.Escape(r.Name), b.state(containers))}, err
	})
}

func (b *bench) remove(ctx context.Context, r request) (sdk.Reply, error) {
	return b.then(ctx, func() (sdk.Plan, error) {
		plan := sdk.Plan{Title: "Remove the project " + r.Name + ", with its files and data", Ask: true}
		p, absent := b.find(ctx, r.Name)
		if absent != nil && !errors.Is(absent, errAbsent) {
			return plan, absent
		}
		teardown, err := b.teardown(ctx, p)
		if err != nil {
			return plan, err
		}
		if len(teardown) > 0 {
			plan.Steps = append(plan.Steps, sdk.Action{Command: &sdk.Shell{Script: strings.Join(teardown, " &&\n"), Dir: "/"}})
		} else if absent != nil {
			return plan, absent
		}
		if b.NoDocker != "" {
			plan.Warnings = []string{"Docker does not answer, so any containers of the project's stay."}
		}
		words := []string{"rm", "-rf", "--", p.dir}
		if _, err := b.readFile(ctx, b.overrideFile(p)); err == nil {
			words = append(words, b.overrideFile(p))
		}
		plan.Steps = append(plan.Steps, command(words...))
		return plan, nil
	}, func() (sdk.Reply, error) { return sdk.Reply{Text: "Removed " + sdk.Escape(r.Name) + "."}, nil })
}

// teardown returns the commands that remove what Docker holds of a project.
func (b *bench) teardown(ctx context.Context, p project) (scripts []string, err error) {
	if b.NoDocker != "" {
		return nil, nil
	}
	containers, err := b.deployed(ctx, p)
	if err != nil {
		return nil, err
	}
	add := func(items []string, words ...string) {
		if len(items) > 0 {
			scripts = append(scripts, join(append(words, items...)...))
		}
	}
	add(names(containers), "docker", "rm", "--force", "--volumes")
	for _, kind := range []string{"network", "volume"} {
		found, err := b.lines(ctx, "docker", kind, "ls", "--filter=label=com.docker.compose.project="+p.deployment(), "--format={{.Name}}")
		if err != nil {
			return nil, err
		}
		add(found, "docker", kind, "rm")
	}
	add(builtImages(p, containers), "docker", "rmi", "--force")
	return scripts, nil
}

// builtImages picks the images that Docker or either Compose has named after the project.
func builtImages(p project, containers []server.Container) (images []string) {
	for _, c := range containers {
		own := []string{p.deployment(), p.deployment() + "-" + c.Service, p.deployment() + "_" + c.Service}
		if slices.Contains(own, c.Image) && !slices.Contains(images, c.Image) {
			images = append(images, c.Image)
		}
	}
	return images
}
