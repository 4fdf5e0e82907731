package config

import "time"

// Memory says how Pipe keeps its notes up to date.
type Memory struct {
	// VibeEvery is how many typed messages lead to a refresh of VIBE; zero is never.
	VibeEvery int `toml:"vibe_every" default:"6" min:"0" max:"100"`
	// VibePause is how long the chats must be quiet first.
	VibePause time.Duration `toml:"vibe_pause" default:"2m" min:"0s" max:"24h"`
	// VibePerDay limits the model requests for it, for all people together.
	VibePerDay int `toml:"vibe_per_day" default:"3" min:"0" max:"1000"`
	// Scan lists where a scan for DIRECTORY looks; empty is the usual places.
	Scan []string `toml:"scan" as:"path"`
}

// ScanRoots returns Scan or its default.
func (m Memory) ScanRoots() []string {
	if len(m.Scan) > 0 {
		return m.Scan
	}
	return []string{"/root", "/home", "/srv", "/opt", "/var/www", "/data"}
}
