// Package wire is what the daemon and pipe-sandbox say to each other: one
// request and at most one report, in JSON, on a socket.
package wire

import (
	"github.com/pipe-chatops/pipe/security/sandbox/internal/confine"
)

// Version guards against two programs from different builds.
const Version = 1

// The first argument of pipe-sandbox.
const (
	// Serve handles a Request.
	Serve = "serve"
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
	Plugin  *Plugin `json:",omitempty"`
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
}
