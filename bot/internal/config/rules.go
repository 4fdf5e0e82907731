package config

import (
	"maps"
	"slices"

	"github.com/pipe-chatops/pipe/security/classify"
)

// Rule is the operator's own verdict for a command prefix or a pinned script.
type Rule struct {
	Prefix  string `toml:"prefix"`
	Script  string `toml:"script"`
	SHA256  string `toml:"sha256"`
	Verdict string `toml:"verdict" oneof:"safe routine confirm forbidden"`
}

// CommandRules returns the rules in the classifier's form, by name.
func (s Security) CommandRules() []classify.Rule {
	var rules []classify.Rule
	for _, name := range slices.Sorted(maps.Keys(s.Rules)) {
		written := s.Rules[name]
		rule := classify.Rule{Name: name, Prefix: written.Prefix, Script: written.Script, SHA256: written.SHA256}
		_ = rule.Verdict.UnmarshalText([]byte(written.Verdict)) // a missing verdict fails Validate
		rules = append(rules, rule)
	}
	return rules
}

func (s Security) checkRules(d *decoder) {
	for _, rule := range s.CommandRules() {
		if err := rule.Validate(); err != nil {
			d.fail(join("security.rules", rule.Name), err.Error())
		}
	}
}
