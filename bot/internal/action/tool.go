package action

import (
	"context"
	"encoding/json"
)

// Session is a tool's only way to a server. It is bound to one actor's turn
// and is safe for concurrent use.
type Session interface {
	Actor() Actor
	// Do passes a plan through the gate. It never waits for a person: a plan
	// that needs approval comes back Pending.
	Do(ctx context.Context, plan Plan) Outcome
	// Progress shows the person a line about work under way.
	Progress(text string)
	// Taint records that the turn has read text from outside. Only the
	// person's next message clears it.
	Taint()
	// Dir is the conversation's working directory, which SetDir changes.
	Dir() string
	SetDir(dir string)
	// AllowURL lets the conversation fetch an address unasked.
	AllowURL(url string)
	// Yolo reports whether the admin has turned questions off here.
	Yolo() bool
	// Background returns a session for work done on the actor's behalf, named
	// as in "worker:web-1", whose changes come back as proposals.
	Background(name string) Session
}

// Tool is something a model can call. Built-in and plugin tools look alike.
type Tool interface {
	Spec() ToolSpec
	// Call's error is shown to the model, so it names the cause and the next step.
	Call(ctx context.Context, call Call) (Reply, error)
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	// Group is CoreGroup, or the name under which load_tools offers the tool.
	Group string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
}

// CoreGroup holds the tools that every model request carries.
const CoreGroup = "core"

// SlashCommand is a command that a person types, or a button presses.
type SlashCommand struct {
	// Name has no slash; Usage shows the arguments; Help is one short line.
	Name, Usage, Help string
	// Immediate commands change nothing and ask nothing, so they skip the
	// conversation's queue and leave a pending approval waiting.
	Immediate bool
	// ImmediateFor, if set, picks the uses that count as immediate, by their text.
	ImmediateFor func(text string) bool
	AdminOnly    bool
	// Hidden commands serve buttons and stay out of menus.
	Hidden bool
	// Skill marks a command that starts a skill, which /help only names.
	Skill bool
	// Run's error is shown to the person.
	Run func(ctx context.Context, call Call) (Reply, error)
}

// Bare is the ImmediateFor of a command that only shows something when it has no arguments.
func Bare(text string) bool { return text == "" }

// IsImmediate reports whether this use of the command skips the queue.
func (c SlashCommand) IsImmediate(text string) bool {
	return c.Immediate || c.ImmediateFor != nil && c.ImmediateFor(text)
}

// Call is one use of a tool or a slash command.
type Call struct {
	Session Session
	// Args holds a tool's arguments, and Text what follows a command's name.
	Args json.RawMessage
	Text string
	// Resume is set when the call continues after an approval was settled.
	Resume *Resume
}

// Resume carries a settled approval back to the call that asked for it.
type Resume struct {
	State   []byte
	Outcome Outcome
}

// Reply is the answer of a tool or a slash command.
type Reply struct {
	// Text goes to the model, or for a slash command to the person as
	// Markdown. Server output belongs in Verbatim.
	Text string
	// Verbatim follows Text and is never read as markup.
	Verbatim string
	// Files and Buttons go to the person, also from a tool.
	Files   []File
	Buttons []Button

	// Outcome reports a plan. If it is Pending the call ends here. Once the
	// approval is settled the call is made again with Resume, or, if State is
	// empty, the settled outcome stands as its reply.
	Outcome *Outcome
	State   []byte

	// Prompt, from a slash command, starts a model turn with this text. The
	// turn keeps the session's taint.
	Prompt string
	// Quoted goes along with Prompt as data from outside, and taints the turn.
	Quoted string
}

// Do runs a plan and replies with its outcome.
func (c Call) Do(ctx context.Context, plan Plan) Reply {
	outcome := c.Session.Do(ctx, plan)
	return Reply{Outcome: &outcome}
}

// Waiting reports whether the reply ends at a pending approval.
func (r Reply) Waiting() bool { return r.Outcome != nil && r.Outcome.Status == Pending }

// File is a picture or document for the person.
type File struct {
	Name string `json:"name"`
	MIME string `json:"mime,omitempty"`
	Data []byte `json:"data"`
}

// Button runs a slash command as whoever presses it. The command stays on
// the server; the chat carries only a random id.
type Button struct {
	Label string `json:"label"`
	// Command is a command line without its slash, as in "undo 1a2b3c4d".
	Command string `json:"command"`
}
