// Package addons holds the catalogue of MCP servers, one TOML file each.
package addons

import (
	"embed"
	"io/fs"
)

//go:embed *.toml
var files embed.FS

// Files returns the catalogue.
func Files() fs.FS { return files }
