package workshop

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pipe-chatops/pipe/plugins/workshop/internal/stack"
	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

const (
	// maxOutput is how much of a command's or a log's output is passed on.
	maxOutput  = 12_000
	maxListing = 4 << 20
	maxName    = 40
)

// settings is [plugins.workshop]. What the core enforces is in [workshop].
type settings struct {
	FirstPort    int          `json:"first_port,omitempty"`
	LastPort     int          `json:"last_port,omitempty"`
	BuildTimeout sdk.Duration `json:"build_timeout,omitempty"`
}

// bench is one call's view of the workshop.
type bench struct {
	server.Workshop
	settings
	call *sdk.Call
}

func openBench(ctx context.Context, call *sdk.Call) (b *bench, err error) {
	b = &bench{call: call}
	if b.settings, err = sdk.Settings(call, settings{FirstPort: 18000, LastPort: 18999, BuildTimeout: sdk.Duration(30 * time.Minute)}); err != nil {
		return nil, err
	}
	if b.FirstPort < 1 || b.FirstPort > b.LastPort || b.LastPort > 65535 {
		return nil, errors.New("plugins.workshop.first_port and last_port must span a range within 1 to 65535.")
	}
	b.Workshop, err = server.QueryWorkshop.Ask(ctx, call)
	return b, err
}

// read runs a read-only command.
func (b *bench) read(ctx context.Context, script string) (sdk.Result, error) {
	return b.quietly(ctx, sdk.Action{Command: &sdk.Shell{Script: script, Dir: "/", MaxOutput: maxListing}})
}

// readFile returns a file's whole text.
func (b *bench) readFile(ctx context.Context, path string) (string, error) {
	result, err := b.quietly(ctx, sdk.Action{ReadFile: &sdk.ReadFile{Path: path, MaxBytes: maxListing}})
	if err == nil && result.Truncated {
		return "", fmt.Errorf("%s is too large to read whole", path)
	}
	return result.Output, err
}

// quietly does a read that only prepares what the person asked for.
func (b *bench) quietly(ctx context.Context, read sdk.Action) (sdk.Result, error) {
	outcome := b.call.Do(ctx, sdk.Plan{Steps: []sdk.Action{read}, Quiet: true, ReadOnly: true})
	return outcome.Last(), outcome.Err()
}

// lines returns what a read-only command printed, or an error unless it succeeded.
func (b *bench) lines(ctx context.Context, words ...string) ([]string, error) {
	result, err := b.read(ctx, join(words...))
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s failed: %.300s", words[0], strings.TrimSpace(result.Output))
	}
	return strings.FieldsFunc(result.Output, func(r rune) bool { return r == '\n' }), err
}

// do passes a plan to the gate, which with autonomy off must ask.
func (b *bench) do(ctx context.Context, plan sdk.Plan) sdk.Outcome {
	plan.Ask = plan.Ask || !b.Autonomy
	return b.call.Do(ctx, plan)
}

// then runs a plan and, if it is done, now or after an approval, adds what follow has to say.
func (b *bench) then(ctx context.Context, plan func() (sdk.Plan, error), follow func() (sdk.Reply, error)) (sdk.Reply, error) {
	if b.call.Resume == nil {
		ready, err := plan()
		if err != nil {
			return sdk.Reply{}, err
		}
		if outcome := b.do(ctx, ready); outcome.Status != sdk.Done {
			return sdk.Reply{Outcome: &outcome, State: []byte("follow")}, nil
		}
	}
	return follow()
}

// command returns a step that does not depend on the conversation's directory.
func command(words ...string) sdk.Action {
	return sdk.Action{Command: &sdk.Shell{Script: join(words...), Dir: "/"}}
}

func join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		// Past the program's name, "=" means nothing to the shell.
		if bare := strings.ReplaceAll(word, "=", "-"); i > 0 && sdk.Quote(bare) == bare {
			quoted[i] = word
		} else {
			quoted[i] = sdk.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

// project is a directory directly in the workshop.
type project struct {
	name, dir string
	// owner is as in "0:0".
	owner string
	files stack.Files
}

// deployment names the project's container, image or Compose project.
func (p project) deployment() string { return "workshop-" + p.name }

// validName accepts what is also a name for a container, an image and a Compose project.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9]+([-_][a-z0-9]+)*$`) })

// named returns the project of that name, which need not exist.
func (b *bench) named(name string) (project, error) {
	switch {
	case name == "":
		return project{}, errors.New("Name the project. /projects lists them.")
	case len(name) > maxName || !validName().MatchString(name):
		return project{}, fmt.Errorf("%.60q cannot name a project. Use up to %d lower-case letters and digits, with single hyphens between them.", name, maxName)
	}
	return project{name: name, dir: b.Dir + "/" + name}, nil
}

var errAbsent = errors.New("There is no project")

// find returns an existing project, without its files. With errAbsent it still returns the names.
func (b *bench) find(ctx context.Context, name string) (project, error) {
	p, err := b.named(name)
	if err != nil {
		return p, err
	}
	result, err := b.read(ctx, join("ls", "-ldn", "--", p.dir))
	switch fields := strings.Fields(result.Output); {
	case err != nil:
		return p, err
	case result.ExitCode != 0 || len(fields) < 4:
		return p, fmt.Errorf("%w named %s. /projects lists them.", errAbsent, name)
	case fields[0][0] != 'd':
		return p, fmt.Errorf("%s is a file or a link, and a project must be a directory. Choose another name.", p.dir)
	default:
		p.owner = fields[2] + ":" + fields[3]
		return p, nil
	}
}

// open is find that also lists the top of the project. Links are left out, so none is ever read.
func (b *bench) open(ctx context.Context, name string) (project, error) {
	p, err := b.find(ctx, name)
	if err != nil {
		return p, err
	}
	// A directory that cannot be entered makes find fail, and leaves the rest true.
	result, err := b.read(ctx, join("find", p.dir, "-maxdepth", "3", "(", "-name", ".git", "-o", "-name", "node_modules", "-o", "-name", ".venv", ")", "-prune", "-o", "-type", "f", "-print"))
	for line := range strings.SplitSeq(result.Output, "\n") {
		if file, ok := strings.CutPrefix(line, p.dir+"/"); ok {
			p.files = append(p.files, file)
		}
	}
	slices.Sort(p.files)
	return p, err
}

// reader returns a project's files as text, and "" for those that cannot be read.
func (b *bench) reader(ctx context.Context, p project) func(name string) string {
	return func(name string) string {
		text, _ := b.readFile(ctx, p.dir+"/"+name)
		return text
	}
}

// containers returns all containers, and none without Docker.
func (b *bench) containers(ctx context.Context) ([]server.Container, error) {
	if b.NoDocker != "" {
		return nil, nil
	}
	return server.QueryContainers.Ask(ctx, b.call)
}

// deployed returns the project's containers.
func (b *bench) deployed(ctx context.Context, p project) ([]server.Container, error) {
	all, err := b.containers(ctx)
	return p.among(all), err
}

func (p project) among(all []server.Container) []server.Container {
	return slices.DeleteFunc(slices.Clone(all), func(c server.Container) bool {
		return c.Project != p.deployment() && (c.Project != "" || c.Name != p.deployment())
	})
}

func names(containers []server.Container) []string {
	var all []string
	for _, c := range containers {
		all = append(all, c.Name)
	}
	return all
}
