package action

import "time"

// Container runs a command in a one-off, hardened container.
type Container struct {
	Image   string   `json:"image"`
	Command []string `json:"command,omitempty"`
	Env     []string `json:"env,omitempty"`
	// Dir, if set, is the only host directory mounted, at /work.
	Dir     string        `json:"dir,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Clone makes a shallow copy of a git repository, without running its code.
type Clone struct {
	URL string `json:"url"`
	Dir string `json:"dir"`
}
