package config

import "path/filepath"

// Host says how Pipe sees the machine that it looks after. The defaults suit
// a Pipe that runs on it directly.
type Host struct {
	// Root is where the machine's files are, such as /hostfs in a container.
	Root string `toml:"root" default:"/" as:"path"`
	// Address reaches the machine's own listeners.
	Address string `toml:"address" default:"127.0.0.1"`
	// HelperCapabilities replace the helper's full privileges, for an engine that cannot grant those.
	HelperCapabilities []string `toml:"helper_capabilities"`

	// Contained is set in Pipe's image, and InPod if Kubernetes runs it.
	Contained bool `toml:"-"`
	InPod     bool `toml:"-"`
}

// Mounted reports whether the machine is the host of Pipe's container.
func (h Host) Mounted() bool { return h.Root != "" && h.Root != "/" }

// finishContainer applies what the image and its Compose files or manifests
// say, so that one config file suits every way of running Pipe.
func (c *Config) finishContainer(d *decoder) {
	c.Host.Contained, c.Host.InPod = d.env.process("PIPE_CONTAINER") != "", d.env.process("KUBERNETES_SERVICE_HOST") != ""
	if root := d.env.process("PIPE_HOST_ROOT"); root != "" && !c.Host.Mounted() {
		c.Host.Root = filepath.Join("/", root)
	}
	switch d.env.process("PIPE_OBSERVE") {
	case "", "0", "false":
	default:
		c.Security.Observe = true
	}
}
