package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

var (
	namePattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,100}$`) })
	imagePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*(:\d+)?/)?[a-z0-9][a-z0-9._/-]{0,200}(:\w[\w.-]{0,127})?$`)
	})
)

// service is a container's place in its Compose project.
type service struct {
	server.Container
	dir      string
	envFiles []string
	// imageFile is the Compose file that names the image just as the container does.
	imageFile string
	// context and dockerfile are set if Compose builds the image.
	built               bool
	context, dockerfile string
	// classic is set if Compose 1 created the container.
	classic bool
}

// buildSection is either a directory or a table.
type buildSection struct{ Context, Dockerfile string }

func (b *buildSection) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&b.Context)
	}
	type table buildSection
	return node.Decode((*table)(b))
}

// composeLabels are not in the inventory's answer. Leaving out a project's
// environment file would recreate its containers with empty variables.
const composeLabels = `{{index .Config.Labels "com.docker.compose.version"}}|{{index .Config.Labels "com.docker.compose.project.working_dir"}}|` +
	`{{index .Config.Labels "com.docker.compose.project.environment_file"}}`

// findService trusts no label: an image can bring its own.
func (p *Planner) findService(ctx context.Context, c server.Container) (service, error) {
	s := service{Container: c}
	errLabels := errors.New("its Compose labels are not plain names and paths")
	switch {
	case c.Project == "" || len(c.ComposeFiles) == 0:
		return s, errors.New("Compose did not start it, so Pipe cannot recreate it")
	case !namePattern().MatchString(c.Project) || !namePattern().MatchString(c.Service) || !namePattern().MatchString(c.Name) ||
		!namePattern().MatchString(c.ImageID) || !allPlain(c.ComposeFiles):
		return s, errLabels
	case slices.ContainsFunc(c.ComposeFiles, p.inWorkshop):
		return s, errWorkshop
	case !imagePattern().MatchString(c.Image) || strings.HasPrefix(strings.TrimPrefix(c.Image, "sha256:"), c.ImageID):
		return s, errors.New("it is pinned to one exact image")
	case c.Service == "pipe" || path.Base(splitImage(c.Image).repository) == "pipe":
		return s, errors.New("it is Pipe's own container")
	}
	output, err := p.Reader.Run(ctx, sdk.HostTarget, words("docker", "container", "inspect", "--format", composeLabels, c.Name))
	if err != nil {
		return s, err
	}
	labels := strings.Split(strings.TrimSuffix(output, "\n"), "|")
	if len(labels) != 3 {
		return s, errLabels
	}
	s.classic, s.dir = strings.HasPrefix(labels[0], "1."), cmp.Or(labels[1], path.Dir(c.ComposeFiles[0]))
	for file := range strings.SplitSeq(labels[2], ",") {
		if file != "" {
			s.envFiles = append(s.envFiles, resolve(s.dir, file))
		}
	}
	if !scan.PlainPath(s.dir) || !allPlain(s.envFiles) {
		return s, errLabels
	}
	if p.inWorkshop(s.dir) || slices.ContainsFunc(s.envFiles, p.inWorkshop) {
		return s, errWorkshop
	}
	return s, s.readFiles(ctx, p.Reader)
}

// A project's own code, or a pull, can have rewritten its Compose file since
// anyone saw it, and a patch would bring that up unasked.
var errWorkshop = errors.New("it belongs to the workshop, where only /project run deploys")

func (p *Planner) inWorkshop(name string) bool {
	return p.Workshop != "" && within(name, path.Clean(p.Workshop))
}

func allPlain(paths []string) bool {
	return !slices.ContainsFunc(paths, func(name string) bool { return !scan.PlainPath(name) })
}

func resolve(dir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

func (s *service) readFiles(ctx context.Context, reader scan.Reader) error {
	var defined, drifted bool
	var build buildSection
	for _, file := range s.ComposeFiles {
		text, err := reader.File(ctx, file)
		if err != nil {
			return fmt.Errorf("%s cannot be read: %s", file, show.Why(err))
		}
		var project struct {
			Services map[string]struct {
				Image string
				Build *buildSection
			}
		}
		if yaml.Unmarshal([]byte(pkgs.Unmarked(text)), &project) != nil {
			return fmt.Errorf("%s cannot be parsed", file)
		}
		found, ok := project.Services[s.Service]
		if defined = defined || ok; found.Image == s.Image {
			s.imageFile, drifted = file, false
		} else if found.Image != "" {
			s.imageFile, drifted = "", !strings.Contains(found.Image, "$")
		}
		if b := found.Build; b != nil {
			s.built, build = true, buildSection{cmp.Or(b.Context, build.Context), cmp.Or(b.Dockerfile, build.Dockerfile)}
		}
	}
	if !defined || drifted {
		return errors.New("its Compose file no longer describes what is running; bring the project up first")
	}
	s.context = resolve(s.dir, build.Context)
	s.dockerfile = resolve(s.context, cmp.Or(build.Dockerfile, "Dockerfile"))
	return nil
}

// compose spells the command for the service's project, with the program that
// started it if that is still there.
func (p *Planner) compose(ctx context.Context, s service) (string, error) {
	programs := []string{"docker compose", "docker-compose"}
	if s.classic {
		slices.Reverse(programs)
	}
	for _, program := range programs {
		if _, err := p.Reader.Run(ctx, sdk.HostTarget, program+" version"); err != nil {
			continue
		}
		options := []string{"-p", s.Project, "--project-directory", s.dir}
		for _, file := range s.ComposeFiles {
			options = append(options, "-f", file)
		}
		for _, file := range s.envFiles {
			options = append(options, "--env-file", file)
		}
		return program + " " + words(options...), nil
	}
	return "", errors.New("neither docker compose nor docker-compose works here")
}
