package fuse

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/pipe-chatops/pipe/security/classify"
)

// Change is a script or a file write, with what is known about it.
type Change struct {
	// Summary names the change in the journal, so it holds no secret.
	Summary string

	// Script runs in Dir. Timeout and MaxOutput are passed to the shell.
	Script    string
	Dir       string
	Timeout   time.Duration
	MaxOutput int
	// Detach runs the script so that it outlives Pipe. A change of packages always does.
	Detach bool

	// File is set instead of Script.
	File *File

	Effects classify.Effects
	// Backups are further resolved paths to save. Before and After are scripts
	// that must succeed, and Inverse scripts revert the change, in order.
	// The caller has classified them all.
	Backups, Before, After, Inverse []string
}

// File is a write of one file, whose missing parents are created. An existing
// file keeps its mode and owner.
type File struct {
	// Path is absolute. Unless Own is set it must be resolved, as it was judged.
	Path    string `json:"path"`
	Content []byte `json:"content,omitempty"`
	// Remove deletes the file instead.
	Remove bool `json:"remove,omitempty"`
	// Own marks one of Pipe's own files, which is private and has no validator.
	Own bool `json:"own,omitempty"`
}

// Plan is a prepared change. It survives a round trip through JSON. Its text
// is not redacted.
type Plan struct {
	Summary string `json:"summary"`
	Target  string `json:"target,omitempty"`

	// Diffs are unified diffs. Notes list deletions, backups and checks, and
	// Warnings what could go wrong, a sentence each.
	Diffs    []string `json:"diffs,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Undo says in a sentence whether and how the change can be undone.
	Undo string `json:"undo"`
	// NoBackup is set when a backup is due and impossible, so a person must agree.
	NoBackup bool `json:"no_backup,omitempty"`
	// Overwrites is set on an undo that would discard a later change.
	Overwrites bool `json:"overwrites,omitempty"`

	// Work is what Apply does, with the hashes of the files that it touches.
	// Its content is private to this package.
	Work work `json:"work"`
}

type work struct {
	// One of Script, File and Undoes is the change itself.
	Script    string        `json:"script,omitempty"`
	Dir       string        `json:"dir,omitempty"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	MaxOutput int           `json:"max_output,omitempty"`
	Detached  bool          `json:"detached,omitempty"`
	File      *File         `json:"file,omitempty"`
	Undoes    string        `json:"undoes,omitempty"`
	// Commands follow the files that an undo puts back.
	Commands []command `json:"commands,omitempty"`

	Own bool `json:"own,omitempty"`
	// Files are backed up; Sources only have to stay as they were.
	Files     []snapshot `json:"files,omitempty"`
	Sources   []snapshot `json:"sources,omitempty"`
	Deletions []deletion `json:"deletions,omitempty"`
	// Lossy is set when something is deleted without a backup.
	Lossy bool `json:"lossy,omitempty"`
	// NoRoom lets the change run even if the journal cannot be written.
	NoRoom bool `json:"no_room,omitempty"`

	Checks  []check   `json:"checks,omitempty"`
	States  []state   `json:"states,omitempty"`
	Inverse []command `json:"inverse,omitempty"`
	// Loads are the services that the change makes read their configuration.
	Loads []service `json:"loads,omitempty"`
	// Earlier are the entries whose edits take effect only now, newest first.
	Earlier []string `json:"earlier,omitempty"`
	// Guarded arms the lock-out guard, whose revert also reloads Exposed.
	Guarded bool      `json:"guarded,omitempty"`
	Exposed []service `json:"exposed,omitempty"`
	// Broken marks an undo that returns to a state known to fail its checks.
	Broken bool `json:"broken,omitempty"`
	// Sudo is set when the fuse's own commands need it, as the change did.
	Sudo bool `json:"sudo,omitempty"`
	// Gaps name what an undo leaves as it is.
	Gaps []string `json:"gaps,omitempty"`
}

// command is a script that brings back an earlier state.
type command struct {
	Text  string `json:"text"`
	Dir   string `json:"dir,omitempty"`
	Input string `json:"input,omitempty"`
	// Name stands for a script that is too long to show.
	Name string `json:"name,omitempty"`
}

func (c command) String() string { return cmp.Or(c.Name, c.Text) }

// Run says who applies a plan and how to reach them.
type Run struct {
	// Actor labels the entry, as in "telegram:123 [auto]". Owner is the
	// person whose /undo finds it.
	Actor, Owner string
	// Group is shared by the steps of one approved plan. What an earlier step
	// did to a file does not make a later step stale.
	Group string
	// Caller is kept with the entry, for the caller to find its way back to the person.
	Caller json.RawMessage
	// Approved is set when a person has seen this very plan.
	Approved bool
	// Rejudge is called under the target's lock, before anything else. Its
	// error ends Apply and is returned wrapped in ErrStale.
	Rejudge func() error
	// Perform, if set, makes the change in place of the plan's script, which
	// then only describes it. It follows the contract of Shell.Run.
	Perform func(ctx context.Context) (Output, error)
	// Output receives the script's output so far, and Progress a sentence
	// about the work under way. Neither is redacted, and either may be nil.
	Output, Progress func(text string)
}

// Report is what came of a change that was started. Its text is not redacted.
type Report struct {
	Output Output
	// Failure says why the change failed, and is empty if it did not.
	Failure string
	// Notes report each check and restore, a sentence each.
	Notes []string
	// Restored is set when the change failed and was put back.
	Restored bool
	// Entry is empty if the journal could not be written.
	Entry    string
	Undoable bool
	// RevertsAt is when the change reverts by itself unless Keep is called.
	RevertsAt time.Time
}
