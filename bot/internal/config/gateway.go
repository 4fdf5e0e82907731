package config

// Gateway serves MCP over HTTP.
type Gateway struct {
	// Listen is empty when the gateway is off.
	Listen string `toml:"listen" as:"listen"`
}
