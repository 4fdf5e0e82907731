// Package skills holds the procedures that come with Pipe.
package skills

import (
	"embed"
	"io/fs"
)

//go:embed */SKILL.md
var files embed.FS

// Files returns NAME/SKILL.md for each skill.
func Files() fs.FS { return files }
