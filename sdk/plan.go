package sdk

import (
	"encoding/json"
	"net/http"
	"time"
)

// Kind names a kind of action in Grants.
type Kind string

// The kinds of action.
const (
	KindCommand   Kind = "command"
	KindReadFile  Kind = "read_file"
	KindWriteFile Kind = "write_file"
	KindFetch     Kind = "fetch"
	KindClone     Kind = "clone"
	KindContainer Kind = "container"
	KindService   Kind = "service"
	KindRegistry  Kind = "registry"
	KindInspect   Kind = "inspect"
)

// HostTarget is the machine beneath Pipe's own container. Outside a
// container it is the same as the empty, local target.
const HostTarget = "host"

// Plan is one or more actions, approved as a whole and run in order until one fails.
type Plan struct {
	// Title heads the approval card.
	Title string   `json:"title,omitempty"`
	Steps []Action `json:"steps"`
	// Warnings follow the title, a sentence each.
	Warnings []string `json:"warnings,omitempty"`
	// Ask requests confirmation even for routine work.
	Ask bool `json:"ask,omitempty"`
	// Quiet keeps plain reads out of the progress display. They are still audited.
	Quiet bool `json:"quiet,omitempty"`
	// DryRun runs nothing: the outcome is Previewed, and lists the steps without their diffs.
	DryRun bool `json:"dry_run,omitempty"`
	// ReadOnly fails a plan that is more than plain reads, which would otherwise run or ask.
	ReadOnly bool `json:"read_only,omitempty"`
}

// One returns the plan that consists of a single action.
func One(a Action) Plan { return Plan{Steps: []Action{a}} }

// Action is one effect on a server. Exactly one of its pointers is set.
type Action struct {
	// Target is empty for the local machine, HostTarget, or a target's name.
	Target string `json:"target,omitempty"`

	Command   *Shell     `json:"command,omitempty"`
	ReadFile  *ReadFile  `json:"read_file,omitempty"`
	WriteFile *WriteFile `json:"write_file,omitempty"`
	Fetch     *Fetch     `json:"fetch,omitempty"`
	Clone     *Clone     `json:"clone,omitempty"`
	Container *Container `json:"container,omitempty"`
	Service   *Service   `json:"service,omitempty"`
	Registry  *Registry  `json:"registry,omitempty"`
	Inspect   *Inspect   `json:"inspect,omitempty"`

	Safeguards Safeguards `json:"safeguards,omitzero"`
}

// Safeguards add to those that the core derives for a change. Their commands
// are classified and shown like the action itself, and need KindCommand.
type Safeguards struct {
	// Backups are paths to save first.
	Backups []string `json:"backups,omitempty"`
	// Before and After are commands that must succeed around the change.
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
	// Inverse are the commands that undo it.
	Inverse []string `json:"inverse,omitempty"`
}

// Shell runs a bash script. Pass every outside value through Quote.
type Shell struct {
	Script string `json:"script"`
	// Dir defaults to the conversation's directory on the local machine.
	Dir string `json:"dir,omitempty"`
	// Timeout and MaxOutput replace the defaults, up to the core's ceilings.
	Timeout   time.Duration `json:"timeout,omitempty"`
	MaxOutput int           `json:"max_output,omitempty"`
}

// ReadFile returns a file's redacted text.
type ReadFile struct {
	Path string `json:"path"`
	// MaxBytes replaces the default, up to the core's ceiling.
	MaxBytes int `json:"max_bytes,omitempty"`
}

// WriteFile replaces a file's content, or creates the file.
type WriteFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Fetch makes one HTTP request. The core follows redirects.
type Fetch struct {
	Method string      `json:"method,omitempty"`
	URL    string      `json:"url"`
	Header http.Header `json:"header,omitempty"`
	Body   []byte      `json:"body,omitempty"`
}

// Service calls a tool of an approved MCP server. It also needs Grants.MCP.
type Service struct {
	Server string          `json:"server"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args,omitempty"`
}

// Registry changes one entry of Pipe's memory, skills, targets, routines or
// MCP servers. The named registry gives Operation and Content their meaning.
type Registry struct {
	Name      string `json:"name"`
	Operation string `json:"operation"`
	Key       string `json:"key,omitempty"`
	Content   string `json:"content,omitempty"`
}

// Inspect runs one of the core's fixed, read-only queries.
type Inspect struct {
	Query string `json:"query"`
	// Args and the answer are JSON, in the shape that the query documents.
	Args json.RawMessage `json:"args,omitempty"`
}
