package classify

import (
	"io/fs"
	"os"
)

// Facts is what the classifier may know about the place where an action will
// run. The zero value describes root, in /, on this machine.
type Facts struct {
	// Dir is the working directory. Home defaults to /root.
	Dir  string `json:"dir,omitempty"`
	Home string `json:"home,omitempty"`
	// Root is where the target's files are mounted here, such as /hostfs.
	// Paths in commands, in Facts and in effects do not include it.
	Root string `json:"root,omitempty"`
	// Remote means that the target is another machine: every edit asks, and
	// unless Files is set, paths are judged by name alone.
	Remote bool `json:"remote,omitempty"`
	// POSIX means that the command will be given to a shell other than bash.
	POSIX bool `json:"posix,omitempty"`
	// Workshop is the directory in which the file tools may write code unasked.
	Workshop string `json:"workshop,omitempty"`
	// WorkshopAsks makes all work there ask.
	WorkshopAsks bool `json:"workshop_asks,omitempty"`
	Pipe         Self `json:"pipe,omitzero"`
	// Protected holds names of services and containers, and absolute paths.
	// Names may hold wildcards.
	Protected []string `json:"protected,omitempty"`
	Rules     []Rule   `json:"rules,omitempty"`
	// Domains are served by this server's own proxy. ServedDomains adds to
	// them, and is called at most once, when a command names a public host.
	Domains       []string        `json:"domains,omitempty"`
	ServedDomains func() []string `json:"-"`
	// Files replaces the file system at Root, and must be rooted at the
	// target's "/".
	Files fs.ReadLinkFS `json:"-"`
}

// Self says where Pipe itself lives. The standard places and the name "pipe"
// always count, so only additions are needed.
type Self struct {
	// Private paths hold configuration and data: reading them asks too.
	Private []string `json:"private,omitempty"`
	// Installed paths hold binaries and units.
	Installed []string `json:"installed,omitempty"`
	// Names are those of Pipe's units and containers.
	Names []string `json:"names,omitempty"`
}

func (f Facts) withDefaults() Facts {
	if f.Dir == "" {
		f.Dir = "/"
	}
	if f.Home == "" {
		f.Home = "/root"
	}
	switch {
	case f.Remote || f.Files != nil:
	case f.Root == "":
		f.Files, _ = os.DirFS("/").(fs.ReadLinkFS)
	default:
		f.Files, _ = os.DirFS(f.Root).(fs.ReadLinkFS)
	}
	return f
}
