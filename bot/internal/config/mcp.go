package config

import "time"

// MCP bounds the MCP servers that Pipe uses. The servers themselves are added with /mcp.
type MCP struct {
	// StartTimeout includes pulling an image and installing a package.
	StartTimeout time.Duration `toml:"start_timeout" default:"5m" min:"1s" max:"1h"`
	CallTimeout  time.Duration `toml:"call_timeout" default:"2m" min:"1s" max:"1h"`
	// Idle leaves time to enter a device code, for which the server must keep running.
	Idle     time.Duration `toml:"idle" default:"10m" min:"1s" max:"24h"`
	MemoryMB int           `toml:"memory_mb" default:"1024" min:"16" max:"1048576"`

	NpxImage string `toml:"npx_image" default:"node:24-slim"`
	UvxImage string `toml:"uvx_image" default:"astral/uv:python3.13-bookworm-slim"`
}
