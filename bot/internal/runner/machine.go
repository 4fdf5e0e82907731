// Package runner runs scripts that the gate has already judged. It decides
// nothing and redacts nothing.
package runner

import (
	"context"
	"time"

	"github.com/pipe-chatops/pipe/security/classify"
)

// Machine is a place where scripts run. It is safe for concurrent use.
type Machine interface {
	// Run returns a nil error if the script ran to its end, whatever its exit
	// code, or was killed at its time limit. If ctx ends first, the script is
	// killed unless it is detached, and Run returns the output so far with
	// ctx's error.
	Run(ctx context.Context, request Request) (Result, error)
}

// Mode says how a script runs. The zero value is the most confined.
type Mode int

const (
	// Read runs a script judged safe, in a sandbox if the machine has one.
	Read Mode = iota
	// Change runs a script exactly as written.
	Change
	// Detached is a Change that no time limit, cancellation or restart of Pipe ends.
	Detached
)

// The limits of a Request that sets none.
const (
	DefaultTimeout   = 30 * time.Second
	DefaultMaxOutput = 24_000
)

// Request is one script to run.
type Request struct {
	Script string
	Mode   Mode
	// Dir is the working directory; empty means the machine's root.
	Dir   string
	Stdin []byte
	// Facts are those under which a Read was judged safe, for the sandbox's second look.
	Facts classify.Facts
	// Env adds NAME=value entries to the clean environment.
	Env     []string
	Timeout time.Duration
	// MaxOutput is how many bytes the caller means to show. The result keeps
	// more than that: see Output.
	MaxOutput int
	// SplitStderr keeps standard error out of Result.Output, for a caller that parses it.
	SplitStderr bool
	// Live, if set, is called a few times a second with the unredacted output
	// so far, whole lines only. Calls never overlap or outlast Run.
	Live func(Output)
	// Job names a Detached run, in letters, digits, - and _, so that it can be
	// awaited again. A name runs once; if empty, one is made up.
	Job string
}

// Result is what came of a script.
type Result struct {
	// Output is standard output and standard error as a terminal would interleave them.
	Output Output
	// Stderr is filled in only for Request.SplitStderr.
	Stderr Output
	// ExitCode is 128 plus the signal's number for a script that was killed.
	ExitCode int
	TimedOut bool
	// Escalated is set if the sandbox stopped a Read because, with its
	// arguments expanded, it was no longer safe. The gate must judge it anew.
	Escalated *classify.Result
	// Job names a Detached run.
	Job string
	// Notes are caveats for whoever reads the output, a sentence each.
	Notes []string
}
