package server

import "github.com/pipe-chatops/pipe/sdk"

// QueryDirectory lists the places on the machine that Pipe remembers. It needs
// the grant sdk.ListDirectory.
const QueryDirectory = Query[[]Place](sdk.ListDirectory)

// Place is an entry of Pipe's directory.
type Place struct {
	Path string `json:"path"`
	// Kind is a word such as "repo", "compose", "app" or "backup".
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
}
