package workshop

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/workshop/internal/compose"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// A file with more than this is not run, as nobody would read the card.
const (
	maxDangers = 40
	maxPaths   = 200
)

// overrideFile lies outside the project, where its code cannot reach.
func (b *bench) overrideFile(p project) string { return b.Dir + "/.loopback/" + p.name + ".yml" }

// review reads the project's Compose file and lists its dangers.
func (b *bench) review(ctx context.Context, p project) (compose.File, []string, error) {
	name := p.files.ComposeFile()
	if name == "" {
		return compose.File{}, nil, fmt.Errorf("%s has no Compose file.", p.name)
	}
	text, err := b.readFile(ctx, p.dir+"/"+name)
	if err != nil {
		return compose.File{}, nil, err
	}
	file, err := compose.Parse(text)
	if err != nil {
		return file, nil, fmt.Errorf("%s cannot be checked, so it is not run: %w", name, err)
	}
	review := file.Review()
	if len(review.Dangers) > maxDangers || len(review.Paths) > maxPaths {
		return file, nil, fmt.Errorf("%s reaches into the server in too many ways to show, so it is not run. Read it, and run it by hand if you trust it.", name)
	}
	// Compose reads .env by itself.
	links, err := b.links(ctx, p, append(review.Paths, ".env"))
	for _, link := range links {
		review.Dangers = append(review.Dangers, fmt.Sprintf("Compose uses %.200s, a symbolic link that may lead anywhere on the server.", link))
	}
	return file, review.Dangers, err
}

// links returns the symbolic links on the way to any of the project's paths.
func (b *bench) links(ctx context.Context, p project, paths []string) ([]string, error) {
	var steps []string
	for _, name := range paths {
		for ; name != "."; name = path.Dir(name) {
			steps = append(steps, p.dir+"/"+name)
		}
	}
	slices.Sort(steps)
	// It also complains of each path that does not exist yet.
	result, err := b.read(ctx, join(slices.Concat([]string{"find"}, slices.Compact(steps), []string{"-maxdepth", "0", "-type", "l"})...)+" 2>/dev/null")
	return strings.FieldsFunc(strings.ReplaceAll(result.Output, p.dir+"/", ""), func(r rune) bool { return r == '\n' }), err
}

// composeProgram returns whichever spelling of Compose is installed.
func (b *bench) composeProgram(ctx context.Context) ([]string, error) {
	for _, program := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		result, err := b.read(ctx, join(append(program, "version")...))
		if err != nil || result.ExitCode == 0 {
			return program, err
		}
	}
	return nil, errors.New("Neither docker compose nor docker-compose is installed here. Install Docker's Compose plugin.")
}

func (b *bench) planCompose(ctx context.Context, l launch) (plan sdk.Plan, err error) {
	if l.request.Port != 0 {
		return plan, fmt.Errorf("%s has a Compose file, which sets its ports. Leave the port out.", l.name)
	}
	file, dangers, err := b.review(ctx, l.project)
	if err != nil {
		return plan, err
	}
	program, err := b.composeProgram(ctx)
	if err != nil {
		return plan, err
	}
	plan.Title, plan.Warnings = fmt.Sprintf("Run %s with Compose: %.300s", l.name, strings.Join(file.Services(), ", ")), dangers
	if len(dangers) > 0 {
		// The warnings quote the file, and must be seen even under YOLO.
		b.call.Taint()
	}
	source, override := l.dir+"/"+l.files.ComposeFile(), b.overrideFile(l.project)
	program = append(program, "-p", l.deployment(), "-f", source)
	step := func(words ...string) sdk.Action {
		a := command(slices.Concat(program, words)...)
		a.Command.Dir, a.Command.Timeout, a.Command.MaxOutput = l.dir, time.Duration(b.BuildTimeout), maxOutput
		// A backup also ties the approval to the text that was reviewed.
		a.Safeguards.Backups = []string{source}
		return a
	}
	if present, _ := b.readFile(ctx, override); present != file.Override() {
		plan.Steps = append(plan.Steps, sdk.Action{WriteFile: &sdk.WriteFile{Path: override, Content: file.Override()}})
	}
	if file.Builds() {
		plan.Steps = append(plan.Steps, step("build"))
	}
	if lone := slices.DeleteFunc(l.old, func(c server.Container) bool { return c.Project != "" }); len(lone) > 0 {
		plan.Steps = append(plan.Steps, command("docker", "rm", "--force", l.deployment()))
	}
	up := step("-f", override, "up", "--detach", "--remove-orphans")
	up.Safeguards.Inverse = []string{step("down", "--remove-orphans", "--rmi=local").Command.Script}
	plan.Steps = append(plan.Steps, up)
	return plan, nil
}
