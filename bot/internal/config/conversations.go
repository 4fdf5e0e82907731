package config

import "time"

// Conversations says how long talk is remembered.
type Conversations struct {
	// RetentionDays of zero saves nothing and purges what was saved.
	RetentionDays int `toml:"retention_days" default:"7" min:"0" max:"3650"`
}

// Retention returns RetentionDays as a duration.
func (c Conversations) Retention() time.Duration {
	return time.Duration(c.RetentionDays) * 24 * time.Hour
}
