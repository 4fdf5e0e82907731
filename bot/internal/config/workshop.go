package config

import (
	"path/filepath"
	"strings"
)

// Workshop is the one directory in which Pipe writes without asking.
type Workshop struct {
	// Dir defaults to pipe-workspace in the home directory.
	Dir string `toml:"dir" as:"path"`
}

func (w *Workshop) finish(d *decoder, dataDir string) {
	home := d.env.home()
	if w.Dir == "" {
		w.Dir = dataDir + "-workspace"
		if home != "" {
			w.Dir = filepath.Join(home, "pipe-workspace")
		}
		return
	}
	for _, precious := range []string{"/etc", "/usr", "/var/lib", "/boot", home, dataDir, d.file} {
		if precious != "" && strings.HasPrefix(precious+"/", strings.TrimSuffix(w.Dir, "/")+"/") {
			d.fail("workshop.dir", "Pipe writes there unasked, so it must not contain "+precious+"; choose a directory of its own")
			return
		}
	}
}
