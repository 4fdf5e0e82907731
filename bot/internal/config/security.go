package config

import "github.com/pipe-chatops/pipe/security/classify"

// Security says what may run unasked.
type Security struct {
	Autonomy bool   `toml:"autonomy" default:"true"`
	Observe  bool   `toml:"observe"`
	Redact   bool   `toml:"redact" default:"true"`
	Sandbox  string `toml:"sandbox" default:"auto" oneof:"auto required off"`
	// Protected names services, containers and paths that always ask.
	Protected []string `toml:"protected"`
	// Rules are the operator's own verdicts, by name.
	Rules map[string]Rule `toml:"rules"`
	// TwoPerson lists the reasons that need a second admin.
	TwoPerson []classify.Reason `toml:"two_person" oneof:"routine delete access startup system code container public expose egress outage process reboot secret pipe remote protected unknown dynamic rule"`
}

func (s Security) finish(d *decoder) {
	s.checkRules(d)
	if !s.Redact {
		d.hints = append(d.hints, "security.redact is false, so secrets in files and output reach the model and the chat.")
	}
}
