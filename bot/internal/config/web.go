package config

// Web serves the browser chat.
type Web struct {
	// Listen is empty when the page is off.
	Listen string `toml:"listen" as:"listen"`
}
