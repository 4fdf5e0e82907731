package action

import "time"

// Container runs a command in a one-off, hardened container.
type Container struct {
	Image string `json:"image"`
	// Command replaces the image's entry point.
	Command []string `json:"command,omitempty"`
	Env     []string `json:"env,omitempty"`
	// Dir, if set, is the only host directory mounted, at /work. The command
	// runs as its owner, and otherwise as nobody.
	Dir string `json:"dir,omitempty"`
	// Offline takes the network away.
	Offline bool `json:"offline,omitempty"`
	// Commit names the image that the container becomes if the command
	// succeeds. It then runs as root with Docker's default capabilities, has
	// no Dir, and needs the preapproved grant.
	Commit string `json:"commit,omitempty"`
	// Timeout and MaxOutput replace the defaults, up to the gate's ceilings.
	Timeout   time.Duration `json:"timeout,omitempty"`
	MaxOutput int           `json:"max_output,omitempty"`
}

// Clone makes a shallow copy of a git repository, without running its code.
// It sets either Dir or Collect.
type Clone struct {
	URL string `json:"url"`
	// Ref is a branch or a tag; empty means the default branch.
	Ref string `json:"ref,omitempty"`
	// Dir is created, or with Update is an earlier clone to bring up to date.
	Dir    string `json:"dir,omitempty"`
	Update bool   `json:"update,omitempty"`
	// Collect holds patterns for file names, as in "SKILL.md". The copy is
	// thrown away, and the result's Data is a Checkout.
	Collect []string `json:"collect,omitempty"`
}

// Checkout is what a Clone collected. Paths are relative to the repository.
type Checkout struct {
	Commit string `json:"commit"`
	// Files holds the matching text files. They are not redacted.
	Files map[string]string `json:"files,omitempty"`
	// Skipped names matches that are links, not text, or over the limits on size.
	Skipped []string `json:"skipped,omitempty"`
	// Others names the first few thousand of the remaining files.
	Others []string `json:"others,omitempty"`
}
