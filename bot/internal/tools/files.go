package tools

import (
	"context"
	"errors"

	"github.com/pipe-chatops/pipe/bot/internal/action"
)

type readArgs struct {
	Path   string `json:"path"`
	Target string `json:"target,omitempty" jsonschema:"Leave out for this server."`
}

// ReadFile returns the read_file tool.
func ReadFile() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "read_file", Group: action.CoreGroup,
		Description: "Read a text file. Secrets come back redacted. For logs and other long files use tail or grep.",
	}, func(ctx context.Context, call action.Call, args readArgs) (action.Reply, error) {
		return call.Do(ctx, action.One(action.Action{Target: args.Target, ReadFile: &action.ReadFile{Path: args.Path}})), nil
	})
}

type writeArgs struct {
	Path string `json:"path"`
	// A pointer, so that a forgotten argument does not empty the file.
	Content *string `json:"content" jsonschema:"The whole new content."`
	Target  string  `json:"target,omitempty" jsonschema:"Leave out for this server."`
}

// WriteFile returns the write_file tool.
func WriteFile() action.Tool {
	return action.NewTool(action.ToolSpec{
		Name: "write_file", Group: action.CoreGroup,
		Description: "Create or replace a file, with a backup and validation. Edit a file that holds secrets with sed -i instead.",
	}, func(ctx context.Context, call action.Call, args writeArgs) (action.Reply, error) {
		if args.Content == nil {
			return action.Reply{}, errors.New("content is missing; give the file's whole new content")
		}
		return call.Do(ctx, action.One(action.Action{Target: args.Target, WriteFile: &action.WriteFile{Path: args.Path, Content: *args.Content}})), nil
	})
}
