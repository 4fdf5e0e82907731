package classify

// Effects is what an action touches. Policy, the fuse's plan and the approval
// card all read it, so nothing else needs to parse a command. Paths are
// absolute, as the target sees them, with globs expanded.
type Effects struct {
	Reads      []string      `json:"reads,omitempty"`
	Writes     []Write       `json:"writes,omitempty"`
	Deletes    []Delete      `json:"deletes,omitempty"`
	Services   []ServiceOp   `json:"services,omitempty"`
	Containers []ContainerOp `json:"containers,omitempty"`
	Projects   []ComposeOp   `json:"projects,omitempty"`
	Repos      []RepoOp      `json:"repos,omitempty"`
	// Crontabs names the users whose table is replaced; "" is the caller.
	Crontabs []string `json:"crontabs,omitempty"`
	// Hosts are the network hosts contacted.
	Hosts []string `json:"hosts,omitempty"`
	// Firewalls names the front ends that change rules: iptables, ip6tables,
	// nft, ufw or firewalld.
	Firewalls []string `json:"firewalls,omitempty"`
	// Routing is set when addresses, routes or routing rules change, or a link
	// goes up or down or gets another MTU.
	Routing bool `json:"routing,omitempty"`
	// Network is set when any other network setting changes.
	Network bool `json:"network,omitempty"`
	// Packages is set when the package database changes, which must never be
	// cut off half way.
	Packages bool `json:"packages,omitempty"`
	// Sudo is set when some part asks sudo for root's rights.
	Sudo bool `json:"sudo,omitempty"`
	// Opaque is set when some part changes things that this list cannot name,
	// so an undo would be incomplete.
	Opaque bool `json:"opaque,omitempty"`
}

// Write is a change to one path's content or attributes.
type Write struct {
	// Path is the file that really changes, with symlinks resolved as the
	// program would resolve them.
	Path string `json:"path"`
	// AttributesOnly marks a change of mode, owner or times.
	AttributesOnly bool `json:"attributes_only,omitempty"`
	Recursive      bool `json:"recursive,omitempty"`
	// Edit is set when the new content can be worked out beforehand.
	Edit *Edit `json:"edit,omitempty"`
	// Removed is set when a later part of the command deletes the file or moves it away.
	Removed bool `json:"removed,omitempty"`
}

// Edit describes a write's new content in one of three ways: CopyOf, Filter
// or, when both are empty, Content.
type Edit struct {
	Content string `json:"content,omitempty"`
	CopyOf  string `json:"copy_of,omitempty"`
	// Filter is a read-only program and its arguments that turns the old
	// content, on standard input, into the new.
	Filter []string `json:"filter,omitempty"`
	// Append adds the content to what the file holds.
	Append bool `json:"append,omitempty"`
}

// Delete is the removal of a path, or of files beneath it.
type Delete struct {
	Path      string `json:"path"`
	Recursive bool   `json:"recursive,omitempty"`
	// Lister, when set, is a read-only program and its arguments that prints
	// the files to be removed, each ended by NUL. Path is then only the root
	// of the search.
	Lister []string `json:"lister,omitempty"`
}

// ServiceOp is a verb such as start, stop, restart, reload, enable, disable,
// mask or unmask applied to a service. An option that implies a second verb,
// like --now, gives two.
type ServiceOp struct {
	Name string `json:"name"`
	Verb string `json:"verb"`
	// Direct marks a signal sent by the server's own tool, as with
	// "nginx -s reload", where there may be no unit.
	Direct bool `json:"direct,omitempty"`
}

// ContainerOp is a Docker verb such as start, stop, kill, restart or rm.
type ContainerOp struct {
	Name string `json:"name"`
	Verb string `json:"verb"`
}

// ComposeOp is a Compose verb such as up, down, start, stop or restart.
type ComposeOp struct {
	Dir string `json:"dir"`
	// Program is the command up to the verb, with the options that choose
	// the project, for example ["docker", "compose", "-f", "prod.yml"].
	Program  []string `json:"program"`
	Verb     string   `json:"verb"`
	Services []string `json:"services,omitempty"`
}

// RepoOp is a git subcommand that changes the repository at Dir.
type RepoOp struct {
	Dir  string `json:"dir"`
	Verb string `json:"verb"`
}
