package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

// Call is one use of a tool, command, job or section, and the plugin's only
// way to a server. It is safe for concurrent use, and stops working when its
// handler returns.
type Call struct {
	Caller Caller
	// Text is what followed a slash command's name.
	Text string
	// StateDir is the plugin's own directory. It outlives the process, which
	// the core stops when it is idle.
	StateDir string
	// Location is the configured time zone.
	Location *time.Location
	// Resume is set when the call continues after an approval; see Reply.State.
	Resume *Resume

	plugin   string
	settings []byte
	link     *link
}

// Caller says for whom a call works. It is advice for wording a reply: the
// core enforces roles by itself.
type Caller struct {
	Name  string
	Admin bool
	// Background work only reads.
	Background bool
	// Observe means that Pipe changes nothing, for anyone.
	Observe bool
	// Dir is the conversation's working directory.
	Dir string
}

// Resume carries a settled approval back to the handler that asked for it.
type Resume struct {
	State   []byte
	Outcome Outcome
}

// Do passes a plan through the core's gate. It never waits for a person: a
// plan that needs approval comes back Pending, and the call can ask for
// nothing more.
func (c *Call) Do(ctx context.Context, plan Plan) Outcome {
	encoded, err := json.Marshal(plan)
	if err != nil {
		return Outcome{Status: Failed, Message: "the plan is not valid JSON: " + err.Error()}
	}
	answer, err := c.link.request(ctx, &wire.Request{Request: &wire.Request_Plan{Plan: encoded}})
	if err != nil {
		return Outcome{Status: Failed, Message: err.Error()}
	}
	return decodeOutcome(answer.GetOutcome(), answer.GetId())
}

func decodeOutcome(encoded []byte, request uint64) Outcome {
	outcome := Outcome{request: request}
	if err := json.Unmarshal(encoded, &outcome); err != nil {
		return Outcome{Status: Failed, Message: "the core's answer is unreadable: " + err.Error()}
	}
	return outcome
}

// Step does a single action. Its error is an *OutcomeError.
func (c *Call) Step(ctx context.Context, a Action) (Result, error) {
	outcome := c.Do(ctx, One(a))
	return outcome.Last(), outcome.Err()
}

// Run runs a script on the local machine. A read that exits with an error is
// no error here: see Result.ExitCode. Use Step for a target or other limits.
func (c *Call) Run(ctx context.Context, script string) (Result, error) {
	return c.Step(ctx, Action{Command: &Shell{Script: script}})
}

// ReadFile returns the redacted text of a local file. It fails rather than
// return part of one; use Step for a larger limit.
func (c *Call) ReadFile(ctx context.Context, path string) (string, error) {
	const limit = 4 << 20
	result, err := c.Step(ctx, Action{ReadFile: &ReadFile{Path: path, MaxBytes: limit}})
	if err == nil && result.Truncated {
		return "", fmt.Errorf("%s is too large to read whole", path)
	}
	return result.Output, err
}

// WriteFile replaces or creates a local file, with a backup.
func (c *Call) WriteFile(ctx context.Context, path, content string) error {
	_, err := c.Step(ctx, Action{WriteFile: &WriteFile{Path: path, Content: content}})
	return err
}

// Query runs an inspect query that takes no arguments and decodes its answer.
func Query[Answer any](ctx context.Context, call *Call, query string) (Answer, error) {
	return QueryWith[Answer](ctx, call, query, struct{}{})
}

// QueryWith runs an inspect query and decodes its answer.
func QueryWith[Answer, Args any](ctx context.Context, call *Call, query string, args Args) (Answer, error) {
	var answer Answer
	encoded, err := json.Marshal(args)
	if err != nil {
		return answer, fmt.Errorf("encode the arguments of %s: %w", query, err)
	}
	result, err := call.Step(ctx, Action{Inspect: &Inspect{Query: query, Args: encoded}})
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(result.Data, &answer); err != nil {
		return answer, fmt.Errorf("decode the answer to %s: %w", query, err)
	}
	return answer, nil
}

// Ask makes one model request with no tools and no history. It needs Grants.Model.
func (c *Call) Ask(ctx context.Context, instructions, text string) (string, error) {
	question := &wire.Question{Instructions: valid(instructions), Text: valid(text)}
	answer, err := c.link.request(ctx, &wire.Request{Request: &wire.Request_Question{Question: question}})
	return answer.GetText(), err
}

// Progress shows the person a line about work under way.
func (c *Call) Progress(text string) {
	// A broken stream also fails the reply, which is where it is reported.
	_ = c.link.send(&wire.PluginMessage{Message: &wire.PluginMessage_Progress{Progress: valid(text)}})
}

// Taint tells the core that the call has read text from outside, so that
// every change in the rest of the turn asks first.
func (c *Call) Taint() {
	_ = c.link.send(&wire.PluginMessage{Message: &wire.PluginMessage_Taint{Taint: true}})
}
