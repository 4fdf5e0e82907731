// Package wire is what the daemon and pipe-sandbox say to each other: one
// request and at most one report, in JSON, on a socket.
package wire

import (
	"github.com/pipe-chatops/pipe/security/classify"
	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
)

// Version guards against two programs from different builds.
const Version = 1

// The first argument of pipe-sandbox.
const (
	// Serve handles a Request.
	Serve = "serve"
	// Exec is how pipe-sandbox starts each program of a script: a confine.Program
	// in JSON and the command line follow.
	Exec = "exec"
)

// The descriptors that pipe-sandbox inherits.
const (
	ChannelFD = 3 + iota
	PluginFD
	LauncherFD
)

// Request holds one job.
type Request struct {
	Version int
	Script  *Script `json:",omitempty"`
	Plugin  *Plugin `json:",omitempty"`
}

// Script asks for a safe command to be run, with pipe-sandbox's own directory,
// environment and standard streams.
type Script struct {
	Text  string
	Facts classify.Facts
	// Temp is an empty directory, which the daemon removes, or "".
	Temp   string
	Kernel confine.Kernel
	// Mounts asks for read-only mounts in place of Landlock.
	Mounts bool
	// Unconfined leaves only the second look.
	Unconfined bool
}

// Plugin asks for the binary on PluginFD to be checked and executed.
type Plugin struct {
	Path   string
	SHA256 string
	Env    []string
	Limits confine.Plugin
}

// Report says how the job ended. A plugin that starts sends none.
type Report struct {
	// Failure says why the sandbox could not do its job.
	Failure       string `json:",omitempty"`
	WrongChecksum bool   `json:",omitempty"`
	// Worse is the judgement that stopped a script.
	Worse *classify.Result `json:",omitempty"`
	// Confined is set if any program ran under restrictions.
	Confined bool     `json:",omitempty"`
	Caveats  []string `json:",omitempty"`
}
