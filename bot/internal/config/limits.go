package config

import "time"

// Limits bounds how long things may take.
type Limits struct {
	ReadTimeout    time.Duration `toml:"read_timeout" default:"30s" min:"100ms" max:"1h"`
	ChangeTimeout  time.Duration `toml:"change_timeout" default:"15m" min:"100ms" max:"24h"`
	ApprovalExpiry time.Duration `toml:"approval_expiry" default:"30m" min:"100ms" max:"7d"`
	KeepWithin     time.Duration `toml:"keep_within" default:"5m" min:"1s" max:"1h"`
}
