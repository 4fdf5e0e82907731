// Package action is the vocabulary that tools, the gate and the chat share:
// what can be asked of a server, who is asking, and what came of it.
package action

import (
	"encoding/json"
	"time"
)

// Kind names one of the closed set of actions.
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
	KindUndo      Kind = "undo"
)

// HostTarget is the machine beneath Pipe's own container. Outside a
// container it is the same as the empty, local target.
const HostTarget = "host"

// Action is one effect on a server. Exactly one of its pointers is set.
// Actions are stored with approvals, so their JSON names never change.
type Action struct {
	// Target is empty for the local machine, HostTarget, or a target's name.
	Target string `json:"target,omitempty"`

	Command   *Command   `json:"command,omitempty"`
	ReadFile  *ReadFile  `json:"read_file,omitempty"`
	WriteFile *WriteFile `json:"write_file,omitempty"`
	Fetch     *Fetch     `json:"fetch,omitempty"`
	Clone     *Clone     `json:"clone,omitempty"`
	Container *Container `json:"container,omitempty"`
	Service   *Service   `json:"service,omitempty"`
	Registry  *Registry  `json:"registry,omitempty"`
	Inspect   *Inspect   `json:"inspect,omitempty"`
	Undo      *Undo      `json:"undo,omitempty"`

	Safeguards Safeguards `json:"safeguards,omitzero"`
}

// Kind returns the action's kind, or "" unless exactly one is set.
func (a Action) Kind() Kind {
	var found Kind
	for _, candidate := range []struct {
		kind Kind
		set  bool
	}{
		{KindCommand, a.Command != nil}, {KindReadFile, a.ReadFile != nil},
		{KindWriteFile, a.WriteFile != nil}, {KindFetch, a.Fetch != nil},
		{KindClone, a.Clone != nil}, {KindContainer, a.Container != nil},
		{KindService, a.Service != nil}, {KindRegistry, a.Registry != nil},
		{KindInspect, a.Inspect != nil}, {KindUndo, a.Undo != nil},
	} {
		if candidate.set && found != "" {
			return ""
		}
		if candidate.set {
			found = candidate.kind
		}
	}
	return found
}

// Safeguards add to those that the fuse derives for a change. Their commands
// are classified and shown like the action itself.
type Safeguards struct {
	Backups []string `json:"backups,omitempty"`
	Before  []string `json:"before,omitempty"`
	After   []string `json:"after,omitempty"`
	Inverse []string `json:"inverse,omitempty"`
}

// Command runs a shell script.
type Command struct {
	Script string `json:"script"`
	// Dir defaults to the conversation's directory on the local machine.
	Dir string `json:"dir,omitempty"`
	// Timeout and MaxOutput replace the defaults, up to the gate's ceilings.
	Timeout   time.Duration `json:"timeout,omitempty"`
	MaxOutput int           `json:"max_output,omitempty"`
	// Detach lets a change outlive a restart of Pipe. Plugins cannot set it.
	Detach bool `json:"detach,omitempty"`
}

// ReadFile returns a file's redacted text.
type ReadFile struct {
	Path string `json:"path"`
	// MaxBytes replaces the default, up to the gate's ceiling.
	MaxBytes int `json:"max_bytes,omitempty"`
}

// WriteFile replaces a file's content, or creates the file.
type WriteFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Undo reverts one journal entry.
type Undo struct {
	Entry string `json:"entry"`
}

// Registry changes one entry of Pipe's memory, skills, targets, routines or
// MCP servers. The named registry gives Operation and Content their meaning.
type Registry struct {
	Name      string `json:"name"`
	Operation string `json:"operation"`
	Key       string `json:"key,omitempty"`
	Content   string `json:"content,omitempty"`
}

// Inspect runs a fixed, read-only query that never returns a secret.
type Inspect struct {
	Query string `json:"query"`
	// Args and the answer are JSON, in the shape that the query documents.
	Args json.RawMessage `json:"args,omitempty"`
}

// Plan is one or more actions, approved as a whole and run in order until
// one fails.
type Plan struct {
	// Title heads the card of a plan with several steps.
	Title string   `json:"title,omitempty"`
	Steps []Action `json:"steps"`
	// Warnings follow the title, a sentence each.
	Warnings []string `json:"warnings,omitempty"`
	// Ask requests confirmation even for routine work.
	Ask bool `json:"ask,omitempty"`
	// Quiet keeps plain reads out of the progress display. They are still audited.
	Quiet bool `json:"quiet,omitempty"`
	// DryRun returns the preview and runs nothing.
	DryRun bool `json:"dry_run,omitempty"`
	// ReadOnly fails a plan that is more than plain reads, which would otherwise run or ask.
	ReadOnly bool `json:"read_only,omitempty"`
	// Plugin is set by the plugin host, never by a plugin.
	Plugin Plugin `json:"plugin,omitzero"`
}

// Plugin names the plugin behind a plan and the trust it was granted.
type Plugin struct {
	Name        string `json:"name"`
	Preapproved bool   `json:"preapproved,omitempty"`
	// Hosts may be fetched unasked.
	Hosts []string `json:"hosts,omitempty"`
	// Origins were configured by the operator and need not be public.
	Origins []string `json:"origins,omitempty"`
}

// One returns the plan that consists of a single action.
func One(a Action) Plan { return Plan{Steps: []Action{a}} }
