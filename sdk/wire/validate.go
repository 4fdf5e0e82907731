package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
)

const (
	maxManifestBytes = 256 << 10
	maxEntries       = 64
	maxDescription   = 2000
	maxLine          = 200
)

// Validate reports everything that would keep the core from loading the manifest.
func (m *Manifest) Validate() error {
	if proto.Size(m) > maxManifestBytes {
		return fmt.Errorf("the manifest is over %d KiB", maxManifestBytes>>10)
	}
	v := validation{seen: map[string]bool{}}
	v.name("plugin", m.GetName(), "-_")
	v.require(len(m.GetDescription()) <= maxLine && len(m.GetVersion()) <= maxLine,
		"the description and the version may have %d bytes each", maxLine)
	v.require(max(len(m.GetTools()), len(m.GetCommands()), len(m.GetJobs())) <= maxEntries,
		"a plugin may have %d tools, commands and jobs each", maxEntries)
	v.require(m.GetSettingsSchema() == "" || isObjectSchema(m.GetSettingsSchema()), "the settings must be a struct")
	for _, t := range m.GetTools() {
		v.name("tool", t.GetName(), "_")
		v.require(t.GetDescription() != "" && len(t.GetDescription()) <= maxDescription,
			"tool %q needs a description of at most %d bytes", t.GetName(), maxDescription)
		v.require(t.GetGroup() == "" || isName(t.GetGroup(), "-_"), "tool %q has the invalid group %q", t.GetName(), t.GetGroup())
		v.require(isObjectSchema(t.GetSchema()), "the arguments of tool %q must be a struct that JSON Schema can describe", t.GetName())
	}
	for _, c := range m.GetCommands() {
		v.name("command", c.GetName(), "_")
		v.require(c.GetHidden() || c.GetHelp() != "", "command %q needs a line of help", c.GetName())
		v.require(len(c.GetHelp()) <= maxLine && len(c.GetUsage()) <= maxLine,
			"the help and usage of command %q may have %d bytes each", c.GetName(), maxLine)
	}
	for _, j := range m.GetJobs() {
		v.name("job", j.GetName(), "-_")
		_, err := ParseSchedule(j.GetSchedule())
		v.require(err == nil, "job %q: %v", j.GetName(), err)
	}
	for _, page := range m.GetSections() {
		v.name("section", page, "")
		v.require(slices.Contains([]string{"status", "report", "audit"}, page), "there is no page %q: use status, report or audit", page)
	}
	v.grants(m.GetGrants())
	return errors.Join(v.faults...)
}

type validation struct {
	seen   map[string]bool
	faults []error
}

func (v *validation) require(ok bool, format string, args ...any) {
	if !ok {
		v.faults = append(v.faults, fmt.Errorf(format, args...))
	}
}

func (v *validation) name(what, name, punctuation string) {
	v.require(isName(name, punctuation),
		"the %s name %q must start with a-z, go on with a-z, 0-9 or one of %q, and have at most 32 characters", what, name, punctuation)
	v.require(!v.seen[what+" "+name], "the %s %q is declared twice", what, name)
	v.seen[what+" "+name] = true
}

func (v *validation) grants(g *Grants) {
	for _, kind := range g.GetActions() {
		v.require(isGrantable(kind), "%q is not a kind of action that a plugin may ask for", kind)
	}
	for _, list := range g.GetLists() {
		v.require(isList(list), "there is no list %q: use targets, journal or directory", list)
	}
	for _, host := range g.GetHosts() {
		v.require(isHost(host), "%q is not a host: write one whole lower-case name, such as api.example.com", host)
	}
	for _, s := range g.GetSecrets() {
		v.name("secret", s.GetName(), "_")
		origin, err := url.Parse(s.GetOrigin())
		v.require(s.GetOrigin() == "" && s.GetOriginSetting() != "" ||
			err == nil && isHost(origin.Hostname()) && s.GetOrigin() == "https://"+origin.Host,
			"secret %q needs an origin such as https://api.example.com, or a setting that holds one", s.GetName())
		v.require(isName(strings.ToLower(s.GetHeader()), "-_"), "secret %q needs a header, such as Authorization", s.GetName())
	}
}

func isName(name, punctuation string) bool {
	return name != "" && len(name) <= 32 && name[0] >= 'a' && name[0] <= 'z' && consistsOf(name, punctuation)
}

func isHost(host string) bool {
	return strings.Contains(host, ".") && len(host) <= 253 && consistsOf(host, "-.")
}

func consistsOf(text, punctuation string) bool {
	return strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789"+punctuation) == ""
}

func isObjectSchema(schema string) bool {
	var head struct {
		Type string `json:"type"`
	}
	return json.Unmarshal([]byte(schema), &head) == nil && head.Type == "object"
}
