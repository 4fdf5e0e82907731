package action

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// NewTool returns a tool whose schema is derived from Args: json tags name
// the arguments, omitempty makes one optional, and jsonschema tags describe them.
func NewTool[Args any](spec ToolSpec, run func(context.Context, Call, Args) (Reply, error)) Tool {
	return &typedTool[Args]{run: run, spec: sync.OnceValue(func() ToolSpec {
		schema, err := jsonschema.For[Args](nil)
		if err == nil {
			spec.Schema, err = json.Marshal(schema)
		}
		if err != nil {
			panic(fmt.Sprintf("tool %s has arguments that JSON Schema cannot describe: %v", spec.Name, err))
		}
		return spec
	})}
}

type typedTool[Args any] struct {
	spec func() ToolSpec
	run  func(context.Context, Call, Args) (Reply, error)
}

func (t *typedTool[Args]) Spec() ToolSpec { return t.spec() }

func (t *typedTool[Args]) Call(ctx context.Context, call Call) (Reply, error) {
	var args Args
	if len(bytes.TrimSpace(call.Args)) > 0 {
		// An ignored argument could be the one that named another host.
		decoder := json.NewDecoder(bytes.NewReader(call.Args))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&args); err != nil {
			return Reply{}, fmt.Errorf("the arguments do not fit the schema of %s: %w", t.Spec().Name, err)
		}
	}
	return t.run(ctx, call, args)
}
