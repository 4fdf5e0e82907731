package workshop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/pipe-chatops/pipe/plugins/workshop/internal/stack"
	"github.com/pipe-chatops/pipe/sdk"
)

// vacant returns a project that does not exist yet.
func (b *bench) vacant(ctx context.Context, name string) (project, error) {
	p, err := b.find(ctx, name)
	if errors.Is(err, errAbsent) {
		return p, nil
	}
	return p, cmp.Or(err, fmt.Errorf("There is already a project named %s. Choose another name, or work on that one.", name))
}

func (b *bench) create(ctx context.Context, r request) (sdk.Reply, error) {
	return b.then(ctx, func() (sdk.Plan, error) {
		p, err := b.vacant(ctx, r.Name)
		return sdk.One(command("mkdir", "-p", "--", p.dir)), err
	}, func() (sdk.Reply, error) {
		return sdk.Reply{Text: "Created " + sdk.Escape(b.Dir+"/"+r.Name) + ", which is empty. Its files go there."}, nil
	})
}

func (b *bench) clone(ctx context.Context, r request) (sdk.Reply, error) {
	if r.URL == "" {
		return sdk.Reply{}, errors.New("Give the repository's address, as in https://github.com/OWNER/NAME.")
	}
	r.Name = cmp.Or(r.Name, nameFor(r.URL))
	return b.then(ctx, func() (sdk.Plan, error) {
		p, err := b.vacant(ctx, r.Name)
		return sdk.One(sdk.Action{Clone: &sdk.Clone{URL: r.URL, Ref: r.Branch, Dir: p.dir}}), err
	}, func() (sdk.Reply, error) { return b.inspect(ctx, r) })
}

// nameFor makes a project's name from the last part of an address.
func nameFor(url string) string {
	base := strings.TrimSuffix(path.Base(strings.ToLower(strings.ReplaceAll(url, ":", "/"))), ".git")
	name := strings.Join(strings.FieldsFunc(base, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), maxName)], "-"), "project")
}

func (b *bench) pull(ctx context.Context, r request) (sdk.Reply, error) {
	p, err := b.find(ctx, r.Name)
	if err != nil {
		return sdk.Reply{}, err
	}
	origin, err := b.lines(ctx, "git", "-C", p.dir, "--git-dir=.git", "remote", "get-url", "origin")
	if err != nil || len(origin) != 1 {
		return sdk.Reply{}, fmt.Errorf("%s was not cloned from anywhere, so there is nothing to pull.", p.name)
	}
	outcome := b.do(ctx, sdk.One(sdk.Action{Clone: &sdk.Clone{URL: origin[0], Dir: p.dir, Update: true}}))
	return outcome.Reply(), nil
}

func (b *bench) exec(ctx context.Context, r request) (sdk.Reply, error) {
	if strings.TrimSpace(r.Command) == "" {
		return sdk.Reply{}, errors.New("Give the command to run in the project.")
	}
	p, err := b.open(ctx, r.Name)
	if err != nil {
		return sdk.Reply{}, err
	}
	kind := cmp.Or(stack.Kind(r.Image), p.files.Language())
	return b.do(ctx, sdk.One(b.inContainer(p, kind, r.Command))).Reply(), nil
}

// image takes what is not a kind for an image's name. The core asks about those that are not its settings.
func (b *bench) image(kind stack.Kind) string { return cmp.Or(b.Images[string(kind)], string(kind)) }

func (b *bench) inContainer(p project, kind stack.Kind, script string) sdk.Action {
	return sdk.Action{Container: &sdk.Container{
		Image: b.image(kind), Command: []string{"sh", "-c", script}, Env: kind.Env(), Dir: p.dir, MaxOutput: maxOutput,
	}}
}
