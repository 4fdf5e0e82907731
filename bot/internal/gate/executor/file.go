package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/fuse"
)

const (
	// leastRead is read even for a short result, so that the result can show
	// the true end of most files.
	leastRead = 1 << 20
	maxWrite  = 5 << 20
)

var errNoPath = errors.New("the path is empty; name a file")

// ReadFile reads a text file at the very path that was judged.
type ReadFile struct{ Machines Machines }

func (r ReadFile) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	path := request.Action.ReadFile.Path
	if path == "" {
		return gate.Assessment{}, errNoPath
	}
	machine, err := r.Machines(ctx, request.Action.Target)
	if err != nil {
		return gate.Assessment{}, err
	}
	result := machine.judgeReadFile(ctx, path)
	return gate.Assessment{
		Result: result, Taints: inClone(machine.Facts, result.Effects.Reads), Summary: "read_file(" + path + ")",
		Target: machine.Target, SparesServers: true, ReadsOnly: true,
	}, nil
}

func (ReadFile) Prepare(context.Context, gate.Request, gate.Assessment) (gate.Prepared, error) {
	return gate.Prepared{Preview: action.Preview{Undo: "Nothing is changed. Secrets that Pipe recognises in the file stay hidden."}}, nil
}

func (r ReadFile) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	machine, err := r.Machines(ctx, job.Action.Target)
	if err != nil {
		return action.Result{}, err
	}
	if len(job.Assessment.Effects.Reads) != 1 {
		return action.Result{}, fmt.Errorf("%s cannot be resolved; check the path", job.Action.ReadFile.Path)
	}
	path, limit := job.Assessment.Effects.Reads[0], max(gate.OutputLimit(job.Action), leastRead)
	content, err := machine.readFile(ctx, path, int64(limit)+1)
	if err != nil {
		if named, ok := errors.AsType[*fs.PathError](err); ok {
			err = named.Err
		}
		return action.Result{}, fmt.Errorf("cannot read %s: %w; ls -l shows what is there", path, err)
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return action.Result{}, fmt.Errorf("%s is not plain text; look at it with file, strings or iconv", path)
	}
	if len(content) <= limit {
		return action.Result{Output: string(content)}, nil
	}
	// The last line is incomplete, and half a secret would escape redaction.
	content = content[:bytes.LastIndexByte(content, '\n')+1]
	note := fmt.Sprintf("Only the first %d bytes were read. Use tail or grep for the rest.", len(content))
	return action.Result{Output: string(content), Truncated: true, Notes: []string{note}}, nil
}

// WriteFile replaces a file through the fuse.
type WriteFile struct{ Server }

func (w WriteFile) Assess(ctx context.Context, request gate.Request) (gate.Assessment, error) {
	write := request.Action.WriteFile
	switch {
	case write.Path == "":
		return gate.Assessment{}, errNoPath
	case len(write.Content) > maxWrite:
		return gate.Assessment{}, fmt.Errorf("the content is over %d MiB; write a smaller file", maxWrite>>20)
	}
	machine, err := w.Machines(ctx, request.Action.Target)
	if err != nil {
		return gate.Assessment{}, err
	}
	return gate.Assessment{
		Result:  judgeSafeguards(machine.judgeWriteFile(ctx, write.Path, write.Content), request.Action.Safeguards, machine.Facts),
		Summary: "write_file(" + write.Path + ")", Target: machine.Target, HostHelper: machine.HostHelper,
	}, nil
}

func (w WriteFile) Prepare(ctx context.Context, request gate.Request, assessment gate.Assessment) (gate.Prepared, error) {
	machine, err := w.Machines(ctx, request.Action.Target)
	if err != nil {
		return gate.Prepared{}, err
	}
	if len(assessment.Effects.Writes) != 1 {
		return gate.Prepared{}, fmt.Errorf("%s cannot be resolved; check the path", request.Action.WriteFile.Path)
	}
	file := &fuse.File{Path: assessment.Effects.Writes[0].Path, Content: []byte(request.Action.WriteFile.Content)}
	return w.prepare(ctx, machine, fuse.Change{Summary: assessment.Summary, File: file, Effects: assessment.Effects}, request.Action.Safeguards)
}

func (w WriteFile) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	machine, err := w.Machines(ctx, job.Action.Target)
	if err != nil {
		return action.Result{}, err
	}
	return w.apply(ctx, w, machine, job)
}
