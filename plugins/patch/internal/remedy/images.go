package remedy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/pkgs"
	"github.com/pipe-chatops/pipe/plugins/patch/internal/scan"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// A previous image is kept as rollbackPrefix + PROJECT-SERVICE, tagged with the time.
const (
	rollbackPrefix = "pipe-rollback-"
	rollbackTime   = "20060102-150405"
)

// planImages covers the services that have fixable packages, or are built from a bumped application.
func (p *Planner) planImages(ctx context.Context, report scan.Report) {
	subjects := report.Within(scan.Scope(scan.Images)).Subjects
	if len(subjects) == 0 && len(p.bumped) > 0 && p.NoDocker == "" {
		containers, _ := server.QueryContainers.Ask(ctx, p.Reader.Call) // Without them nothing is rebuilt.
		subjects = scan.RunningImages(containers)
	}
	for _, subject := range subjects {
		vulnerable := len(subject.Fixable()) > 0
		if !vulnerable && len(p.bumped) == 0 {
			continue
		}
		projects := map[string][]service{}
		var order []string
		for _, c := range subject.Containers {
			s, err := p.findService(ctx, c)
			switch {
			case err != nil && vulnerable:
				p.skip(subject, "container "+c.Name+": "+show.Why(err))
			case err == nil && (vulnerable || p.buildsBumped(s)):
				projects[s.Project], order = append(projects[s.Project], s), append(order, s.Project)
			}
		}
		for _, project := range distinct(order) {
			if part, err := p.imagePart(ctx, subject, projects[project]); err != nil {
				p.skip(subject, show.Why(err))
			} else {
				p.add(subject, part)
			}
		}
	}
}

func (p *Planner) buildsBumped(s service) bool {
	return s.built && slices.ContainsFunc(p.bumped, func(dir string) bool { return within(dir, s.context) })
}

// renewal is the way to a better image.
type renewal struct {
	// fetch gets it, and retag makes the project use it if its name is new.
	fetch, retag []string
	does         []string
	// inside installs the fixes in whatever fetch has left.
	inside bool
	digest string
}

// imagePart keeps the old image, gets a better one and recreates the services,
// which share the image and the project. Each step can put the old one back.
func (p *Planner) imagePart(ctx context.Context, subject scan.Subject, services []service) (Part, error) {
	s := services[max(0, slices.IndexFunc(services, func(s service) bool { return s.built }))]
	// Otherwise the patch would deploy something that nobody has run, and an undo would lose it.
	tagged, err := p.Reader.Run(ctx, sdk.HostTarget, words("docker", "image", "inspect", "--format", "{{.Id}}", s.Image))
	if err != nil || !strings.HasPrefix(strings.TrimPrefix(tagged, "sha256:"), s.ImageID) {
		return Part{}, errors.New("that name no longer means the image that is running; bring the project up first")
	}
	compose, err := p.compose(ctx, s)
	if err != nil {
		return Part{}, err
	}
	var r renewal
	if s.built {
		r = p.rebuild(ctx, s, compose)
	} else if r, err = p.repull(ctx, s); err != nil {
		return Part{}, err
	}
	var names []string
	for _, each := range services {
		names = append(names, each.Service)
	}
	names = distinct(names)
	kept := rollbackPrefix + strings.Join(strings.FieldsFunc(strings.ToLower(s.Project+"-"+s.Service), func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
	tagBack := words("docker", "tag", s.ImageID, s.Image)
	up := compose + " up -d --no-deps --no-build " + words(names...)

	keep := command(strings.Join(append([]string{words("docker", "tag", s.ImageID, kept+":"+p.Now.UTC().Format(rollbackTime))}, r.fetch...), " &&\n"), s.dir)
	keep.Safeguards.Inverse = []string{tagBack}
	part := Part{Container: s.Name, Steps: []sdk.Action{keep}}
	if upgrades, _ := binaries(subject); r.inside && len(upgrades) > 0 {
		script := upgradeScript(subject.Manager, upgrades, false)
		script += map[pkgs.Manager]string{pkgs.Apt: " && apt-get clean && rm -rf /var/lib/apt/lists/*", pkgs.Dnf: " && dnf clean all"}[subject.Manager]
		part.Steps = append(part.Steps, sdk.Action{
			Target: sdk.HostTarget, Safeguards: sdk.Safeguards{Inverse: []string{tagBack}},
			Container: &sdk.Container{Image: s.Image, Commit: s.Image, Command: []string{"sh", "-c", script}, Timeout: longStep},
		})
		part.Image, part.Digest = s.Image, r.digest
		r.does = append(r.does, "upgrade "+show.List(upgrades, 8)+" inside it")
	}
	if len(r.does) == 0 {
		return Part{}, errors.New("it has no newer version, and its vulnerable packages are on hold")
	}
	recreate := command(strings.Join(append(r.retag, up), " &&\n"), s.dir)
	recreate.Safeguards.Inverse = []string{tagBack, up}
	part.Steps = append(part.Steps, recreate)
	part.Does = strings.Join(append(r.does, "recreate "+show.List(names, 5)+" of "+s.Project), ", ")
	return part, nil
}

// repull pulls only what has come from a registry: a local image's name could be a stranger's there.
func (p *Planner) repull(ctx context.Context, s service) (renewal, error) {
	digests, err := p.Reader.Run(ctx, sdk.HostTarget, words("docker", "image", "inspect", "--format", "{{range .RepoDigests}}{{println .}}{{end}}", s.ImageID))
	if err != nil {
		return renewal{}, err
	}
	r := renewal{inside: true, digest: p.Digests[s.Image]}
	for line := range strings.Lines(digests) {
		if _, digest, found := strings.Cut(strings.TrimSpace(line), "@"); found {
			r.digest = digest
		}
	}
	if r.digest == "" {
		return r, nil
	}
	switch offered := p.askHub(ctx, s.Image); {
	case offered.newer != "" && s.imageFile != "":
		edit := fmt.Sprintf(`s#^( *image: *["']?)%s(["'[:space:]]|$)#\1%s\2#`, literal(s.Image), offered.newer)
		return renewal{
			fetch: []string{words("docker", "pull", "-q", offered.newer)}, retag: []string{words("sed", "-i", "-E", edit, s.imageFile)},
			does: []string{"move to " + offered.newer},
		}, nil
	case offered.digest == "":
		// The registry may have something newer, or be out of reach.
		r.fetch, r.does = []string{"{ " + words("docker", "pull", "-q", s.Image) + " || true; }"}, []string{"try to pull it"}
	case offered.digest != r.digest && !strings.Contains(digests, offered.digest):
		r = renewal{fetch: []string{words("docker", "pull", "-q", s.Image)}, does: []string{"pull its newer build"}}
	}
	return r, nil
}

var fromLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ *(?:FROM|from) +(?:--platform=\S+ +)?(\S+)`) })

// rebuild installs the fixes afterwards too, since the build cache keeps old packages.
func (p *Planner) rebuild(ctx context.Context, s service, compose string) renewal {
	r := renewal{inside: true}
	var recipe string
	if scan.PlainPath(s.dockerfile) {
		recipe, _ = p.Reader.File(ctx, s.dockerfile) // A remote or inline one is only rebuilt.
	}
	var bases []string
	for _, from := range fromLine().FindAllStringSubmatch(recipe, 10) {
		if _, _, _, numbered := splitImage(from[1]).line(); numbered && imagePattern().MatchString(from[1]) {
			bases = append(bases, from[1])
		}
	}
	for _, base := range distinct(bases) {
		if newer := p.askHub(ctx, base).newer; newer != "" {
			edit := fmt.Sprintf(`s#^( *(FROM|from) +(--platform=[^ ]+ +)?)%s([[:space:]]|$)#\1%s\4#`, literal(base), newer)
			r.fetch, r.does = append(r.fetch, words("sed", "-i", "-E", edit, s.dockerfile)), append(r.does, "move its base to "+newer)
		}
	}
	// A base image that exists only here cannot be pulled.
	r.fetch = append(r.fetch, fmt.Sprintf("{ %[1]s build --pull %[2]s || %[1]s build %[2]s; }", compose, sdk.Quote(s.Service)))
	r.does = append(r.does, "rebuild it")
	return r
}
