package config

// Update says where Pipe updates itself from.
type Update struct {
	// Source is Pipe's git clone, if that has moved since the build.
	Source string `toml:"source" as:"path"`
}
