package config

// Host says how Pipe sees the machine that it looks after. The defaults suit
// a Pipe that runs on it directly.
type Host struct {
	// Root is where the machine's files are, such as /hostfs in a container.
	Root string `toml:"root" default:"/" as:"path"`
	// Address reaches the machine's own listeners.
	Address string `toml:"address" default:"127.0.0.1"`
}
