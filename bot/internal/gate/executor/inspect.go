package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/bot/internal/gate"
	"github.com/pipe-chatops/pipe/security/classify"
)

// Inspector answers one fixed query in JSON. It changes nothing, and since
// its answer is not redacted, it must not return a secret.
type Inspector func(ctx context.Context, actor action.Actor, args json.RawMessage) (json.RawMessage, error)

// Inspectors executes inspections, by the name of their query.
type Inspectors map[string]Inspector

func (i Inspectors) Assess(_ context.Context, request gate.Request) (gate.Assessment, error) {
	query := request.Action.Inspect.Query
	if i[query] == nil {
		return gate.Assessment{}, fmt.Errorf("there is no query named %q", query)
	}
	if target := request.Action.Target; target != "" && target != action.HostTarget {
		return gate.Assessment{}, errors.New("only Pipe's own server can be inspected; run a command on the target instead")
	}
	return gate.Assessment{Result: classify.Result{Verdict: classify.Safe, Reason: classify.ReasonRead}, Summary: "inspect(" + query + ")"}, nil
}

// Prepare is never needed, as an inspection is always safe.
func (Inspectors) Prepare(context.Context, gate.Request, gate.Assessment) (gate.Prepared, error) {
	return gate.Prepared{}, nil
}

func (i Inspectors) Run(ctx context.Context, job gate.Job) (action.Result, error) {
	data, err := i[job.Action.Inspect.Query](ctx, job.Actor, job.Action.Inspect.Args)
	return action.Result{Data: data}, err
}
