package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is the JSON Schema of a struct, derived when first needed.
type Schema struct {
	derive func() (*jsonschema.Schema, error)
}

// SchemaOf describes T: json tags name the fields, omitempty makes one
// optional, and jsonschema tags explain them.
func SchemaOf[T any]() Schema {
	return Schema{derive: sync.OnceValues(func() (*jsonschema.Schema, error) {
		return jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[Duration]():        {Types: []string{"string", "number"}},
			reflect.TypeFor[json.RawMessage](): {},
		}})
	})}
}

func (s Schema) encode() (string, error) {
	if s.derive == nil {
		return "", nil
	}
	schema, err := s.derive()
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(schema)
	return string(encoded), err
}

// Tool is something the model can call. Make one with NewTool.
type Tool struct {
	name, description, group string
	schema                   Schema
	run                      func(context.Context, *Call, []byte) (Reply, error)
}

// NewTool returns a tool whose arguments are described by SchemaOf[Args].
// Arguments that are unknown, missing or of the wrong type never reach run.
func NewTool[Args any](name, description string, run func(context.Context, *Call, Args) (Reply, error)) Tool {
	schema := SchemaOf[Args]()
	return Tool{name: name, description: description, schema: schema,
		run: func(ctx context.Context, call *Call, encoded []byte) (Reply, error) {
			args, err := decodeArgs[Args](schema, encoded)
			if err != nil {
				return Reply{}, fmt.Errorf("the arguments do not fit the schema of %s: %w", name, err)
			}
			return run(ctx, call, args)
		}}
}

// InGroup moves the tool from the group named after its plugin to another.
// The model loads tools a group at a time.
func (t Tool) InGroup(group string) Tool {
	t.group = group
	return t
}

func decodeArgs[Args any](schema Schema, encoded []byte) (Args, error) {
	var args Args
	if len(bytes.TrimSpace(encoded)) == 0 {
		encoded = []byte("{}")
	}
	var given map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &given); err != nil {
		return args, fmt.Errorf("they are not a JSON object: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&args); err != nil {
		return args, err
	}
	derived, err := schema.derive()
	if err != nil {
		return args, err
	}
	for _, name := range derived.Required {
		if value, ok := given[name]; !ok || string(value) == "null" {
			return args, fmt.Errorf("%q is required", name)
		}
	}
	return args, nil
}
