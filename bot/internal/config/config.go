// Package config finds, reads and checks Pipe's settings.
//
// A setting is a struct field with a toml tag. It may be a string, Secret,
// bool, int, float64, time.Duration, a slice of strings, a struct, or a map
// from names to one of those. Further tags constrain it:
//
//	default:"30s"   the value if the file has none, as it would be written there
//	oneof:"a b"     the permitted values
//	min:"1" max:"9" the bounds of a number or a duration
//	as:"path"       a format from formats.go
package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Config holds every setting, with defaults filled in and variables expanded.
type Config struct {
	DataDir  string `toml:"data_dir" as:"path"`
	Timezone string `toml:"timezone" as:"timezone"`
	LogLevel string `toml:"log_level" default:"info" oneof:"debug info warn error"`

	Model         Model             `toml:"model"`
	Telegram      Telegram          `toml:"telegram"`
	Slack         Slack             `toml:"slack"`
	People        People            `toml:"people" as:"account"`
	Security      Security          `toml:"security"`
	Limits        Limits            `toml:"limits"`
	Conversations Conversations     `toml:"conversations"`
	Memory        Memory            `toml:"memory"`
	Host          Host              `toml:"host"`
	Report        Report            `toml:"report"`
	Targets       Targets           `toml:"targets"`
	Workshop      Workshop          `toml:"workshop"`
	Webhook       Webhook           `toml:"webhook"`
	Inbox         Inbox             `toml:"inbox"`
	Heartbeat     Heartbeat         `toml:"heartbeat"`
	Gateway       Gateway           `toml:"gateway"`
	MCP           MCP               `toml:"mcp"`
	Web           Web               `toml:"web"`
	Update        Update            `toml:"update"`
	Plugins       map[string]Plugin `toml:"plugins"`

	// File is the absolute path of the file that was read, or empty.
	File string `toml:"-"`
	// EnvFile is where secrets are looked for. It need not exist.
	EnvFile string `toml:"-"`
	// Hints say what is turned off or unsafe and how to mend it, a sentence each.
	Hints []string `toml:"-"`

	env     environment
	secrets []string
	lines   map[string]int
}

// Location returns the time zone of schedules and reports.
func (c *Config) Location() *time.Location {
	if location, err := time.LoadLocation(c.Timezone); err == nil && c.Timezone != "" {
		return location
	}
	return time.Local
}

// Level returns the least severe level that is logged.
func (c *Config) Level() slog.Level {
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.LogLevel)); err != nil {
		return slog.LevelInfo
	}
	return level
}

// Getenv returns a variable from the environment or else from the env file.
func (c *Config) Getenv(name string) string { return c.env.get(name) }

// Secrets returns every secret value that Pipe holds, for the redactor.
func (c *Config) Secrets() []string {
	secrets := slices.Concat(c.secrets, c.env.secrets(), c.providerKeys())
	slices.Sort(secrets)
	return slices.DeleteFunc(slices.Compact(secrets), func(s string) bool { return s == "" })
}

// finish fills in the defaults that depend on other settings and checks
// settings against each other.
func (c *Config) finish(d *decoder) {
	if c.DataDir == "" {
		c.DataDir = defaultDataDir(d)
	}
	c.Model.finish(d)
	c.Telegram.finish(d)
	c.Slack.finish(d)
	c.People.finish(d)
	c.Security.finish(d)
	c.Workshop.finish(d, c.DataDir)
	c.Webhook.finish(d)
	c.Heartbeat.finish(d)
}

func defaultDataDir(d *decoder) string {
	if os.Geteuid() == 0 {
		return "/var/lib/pipe"
	}
	if state := d.env.process("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "pipe")
	}
	home := d.env.home()
	if home == "" {
		d.fail("data_dir", "there is no home directory to keep data in; set data_dir")
	}
	return filepath.Join(home, ".local", "state", "pipe")
}
