package server

import "github.com/pipe-chatops/pipe/sdk"

// QueryTargets lists the other machines that Pipe manages, by name, without
// contacting them. It needs the grant sdk.ListTargets.
const QueryTargets = Query[[]Target](sdk.ListTargets)

// Target is a place where a step can run: put its Name in the step's Target.
type Target struct {
	Name string `json:"name"`
	// Kind is ssh, docker, kubernetes or local.
	Kind string `json:"kind"`
	// Address says where it is, for people to read.
	Address     string `json:"address"`
	Description string `json:"description,omitempty"`
	// Cluster marks a target that takes one kubectl or helm command instead of a script.
	Cluster bool `json:"cluster,omitempty"`
}
