package executor

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/fuse"
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/redact"
)

// Registry validates a change to one of Pipe's registries and says what it
// would do to the registry's files. It changes nothing itself, and is called
// several times for one change.
type Registry func(ctx context.Context, actor action.Actor, change action.Registry) (Edit, error)

// Registries holds each registry under its name.
type Registries map[string]Registry

// Edit replaces or removes one file in the data directory.
type Edit struct {
	// File is relative to the data directory.
	File    string
	Content []byte
	Remove  bool
	// Summary names the change and holds none of the content. Detail and
	// Warnings appear on the card, beside the diff.
	Summary  string
	Detail   string
	Warnings []string
	// Minor changes are routine. All others ask, even under YOLO.
	Minor bool
	// Incidental is as in gate.Assessment.
	Incidental bool
}

// RegistryChange edits a registry through the fuse, so that it can be undone.
type RegistryChange struct {
	Server
	DataDir    string
	Registries Registries
}

func (r RegistryChange) edit(ctx context.Context, request gate.Request) (Edit, error) {
	change := request.Action.Registry
	registry := r.Registries[change.Name]
	if registry == nil {
		return Edit{}, fmt.Errorf("there is no registry named %q", change.Name)
	}
	if redact.HasMarker(change.Content) {
		return Edit{}, fmt.Errorf("the text for %s holds a redaction marker; leave the secret out", change.Name)
	}
	edit, err := registry(ctx, request.Actor, *change)
	if err == nil && !filepath.IsLocal(edit.File) {
		err = fmt.Errorf("%q is not a usable name", change.Key)
	}
	return edit, err
}

func (r RegistryChange) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	edit, err := r.edit(ctx, request)
	result := classify.Result{Verdict: classify.Confirm, Reason: classify.ReasonPipe, Sentence: "It changes what Pipe knows or does in later conversations."}
	if edit.Minor {
		result = classify.Result{Verdict: classify.Routine, Reason: classify.ReasonRoutine, Sentence: "It is a small change to Pipe's own notes."}
	}
	return gate.Assessment{Result: result, Summary: edit.Summary, SparesServers: true, Incidental: edit.Incidental}, err
}

func (r RegistryChange) Prepare(ctx context.Context, request gate.Request, assessment gate.Assessment) (gate.Prepared, error) {
	edit, err := r.edit(ctx, request)
	if err != nil {
		return gate.Prepared{}, err
	}
	file := &fuse.File{Path: filepath.Join(r.DataDir, edit.File), Content: edit.Content, Remove: edit.Remove, Own: true}
	ready, err := r.prepare(ctx, r.own(), fuse.Change{Summary: assessment.Summary, File: file}, action.Safeguards{})
	ready.Preview.Detail = edit.Detail
	ready.Preview.Warnings = append(ready.Preview.Warnings, edit.Warnings...)
	return ready, err
}

func (r RegistryChange) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	return r.apply(ctx, r, r.own(), job)
}

// own is the machine that holds the data directory. It needs no shell.
func (r RegistryChange) own() Machine { return Machine{Fuse: r.Fuse.Local(nil)} }
