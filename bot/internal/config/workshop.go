package config

import (
	"path/filepath"
	"strings"
	"time"
)

// Workshop is the one directory in which Pipe writes without asking.
type Workshop struct {
	// Dir defaults to pipe-workspace in the home directory.
	Dir string `toml:"dir" as:"path"`
	// Autonomy lets work in the directory run unasked.
	Autonomy bool `toml:"autonomy" default:"true"`

	// MemoryMB, CPUs and Processes limit each container.
	MemoryMB     int           `toml:"memory_mb" default:"1024" min:"16" max:"1048576"`
	CPUs         float64       `toml:"cpus" default:"1" min:"0.01" max:"1024"`
	Processes    int           `toml:"processes" default:"512" min:"8" max:"1000000"`
	ExecTimeout  time.Duration `toml:"exec_timeout" default:"10m" min:"1s" max:"24h"`
	CloneTimeout time.Duration `toml:"clone_timeout" default:"5m" min:"1s" max:"24h"`
	CloneMaxMB   int           `toml:"clone_max_mb" default:"1024" min:"1" max:"1048576"`

	Images WorkshopImages `toml:"images"`
}

// WorkshopImages are the images in which a project's code runs unasked.
type WorkshopImages struct {
	Node   string   `toml:"node" default:"node:24-slim"`
	Python string   `toml:"python" default:"python:3.13-slim"`
	Go     string   `toml:"go" default:"golang:1.26"`
	PHP    string   `toml:"php" default:"php:8.4-cli"`
	Static string   `toml:"static" default:"busybox:stable"`
	Shell  string   `toml:"shell" default:"debian:stable-slim"`
	Others []string `toml:"others"`
}

// ByKind returns the image for each kind of project.
func (i WorkshopImages) ByKind() map[string]string {
	return map[string]string{"node": i.Node, "python": i.Python, "go": i.Go, "php": i.PHP, "static": i.Static, "shell": i.Shell}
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
