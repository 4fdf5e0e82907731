package config

import (
	"maps"
	"slices"
)

// People lists, under a name, the accounts that belong to one person, each as
// "platform:id". It grants nothing.
type People map[string][]string

// Links returns each person's accounts.
func (p People) Links() [][]string { return slices.Collect(maps.Values(p)) }

func (p People) finish(d *decoder) {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		for _, account := range p[name] {
			if owner, taken := owners[account]; taken {
				d.fail("people."+name, account+" already belongs to "+owner+"; list it once")
			}
			owners[account] = name
		}
	}
}

func checkRoles(d *decoder, platform string, enabled bool, admins, viewers []string) {
	for _, id := range viewers {
		if slices.Contains(admins, id) {
			d.fail(platform+".viewers", id+" is also in "+platform+".admins; keep it in one of the two")
		}
	}
	if enabled && len(admins)+len(viewers) == 0 {
		d.hints = append(d.hints, platform+".admins is empty, so nobody is admitted: write to the bot, then copy your id from Pipe's log into that list.")
	}
}
