package pluginhost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/bot/internal/action"
	"github.com/pipe-chatops/pipe/sdk/wire"
	"github.com/pipe-chatops/pipe/security/netguard"
)

// Keys of a plugin's table that the core reads and the plugin never sees.
const (
	secretsKey     = "secrets"
	hangTimeoutKey = "hang_timeout"
	diskKey        = "disk_mb"
)

const (
	defaultHangTimeout = time.Minute
	defaultDiskMB      = 512
)

// settings is a [plugins.NAME] table.
type settings struct {
	public      map[string]json.RawMessage
	secrets     map[string]string
	hangTimeout time.Duration
	diskMB      int32
	faults      []string
}

func parseSettings(table json.RawMessage) settings {
	s := settings{hangTimeout: defaultHangTimeout, diskMB: defaultDiskMB}
	if len(table) > 0 && json.Unmarshal(table, &s.public) != nil {
		s.faults = append(s.faults, "its settings are not a table")
	}
	if secrets, ok := s.public[secretsKey]; ok && json.Unmarshal(secrets, &s.secrets) != nil {
		s.faults = append(s.faults, `secrets must be a table of NAME = "${VARIABLE}"`)
	}
	if text, ok := s.duration(hangTimeoutKey); ok {
		if timeout, err := time.ParseDuration(text); err == nil && timeout > 0 {
			s.hangTimeout = timeout
		} else {
			s.faults = append(s.faults, hangTimeoutKey+` must be a duration such as "90s"`)
		}
	}
	if raw, ok := s.public[diskKey]; ok {
		if mb, err := strconv.ParseInt(cmp.Or(s.text(diskKey), string(raw)), 10, 32); err == nil && mb > 0 {
			s.diskMB = int32(mb)
		} else {
			s.faults = append(s.faults, diskKey+" must be a whole number above zero")
		}
	}
	delete(s.public, diskKey)
	delete(s.public, secretsKey)
	delete(s.public, hangTimeoutKey)
	return s
}

func (s settings) encode() []byte {
	if len(s.public) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(s.public) // Its values have just been decoded.
	return encoded
}

func (s settings) text(key string) string {
	var text string
	_ = json.Unmarshal(s.public[key], &text) // Anything else counts as unset.
	return text
}

// duration returns a setting's text, with a bare number taken as seconds.
func (s settings) duration(key string) (string, bool) {
	raw, ok := s.public[key]
	text := cmp.Or(s.text(key), string(raw))
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds != 0 {
		text += "s"
	}
	return text, ok && text != `""`
}

// schedule returns when a job runs. A faulty setting leaves the job's own
// schedule in force, so that a typing error does not silence a watcher.
func (p *plugin) schedule(job *wire.Job) (wire.Schedule, error) {
	own, _ := wire.ParseSchedule(job.GetSchedule()) // The manifest has been validated.
	text, ok := p.settings.duration(job.GetSetting())
	switch {
	case !ok || text == "true":
		return own, nil
	case text == "false":
		return wire.Schedule{}, nil
	}
	chosen, err := wire.ParseSchedule(text)
	if err != nil {
		return own, fmt.Errorf("%s: %w", job.GetSetting(), err)
	}
	return chosen, nil
}

// trust is what the gate learns of the plugin with each of its plans.
func (p *plugin) trust() action.Plugin {
	grants := p.manifest.GetGrants()
	trust := action.Plugin{Name: p.name, Preapproved: grants.GetPreapproved(), Hosts: grants.GetHosts()}
	for key := range p.settings.public {
		if origin := originOf(p.settings.text(key)); origin != "" && strings.HasSuffix(key, "url") {
			trust.Origins = append(trust.Origins, origin)
		}
	}
	slices.Sort(trust.Origins)
	return trust
}

func originOf(address string) string {
	origin, _ := netguard.Origin(address) // It is empty for anything but an HTTP address.
	return origin
}

// Credentials returns the headers that carry a plugin's secrets to an origin,
// as netguard.Origin writes it, and the bare secrets.
func (h *Host) Credentials(ctx context.Context, name, origin string) (header http.Header, secrets []string) {
	table, _ := h.config.Settings(name)
	if len(parseSettings(table).secrets) == 0 {
		return nil, nil
	}
	header = http.Header{}
	for _, p := range h.usable(ctx) {
		for _, s := range p.manifest.GetGrants().GetSecrets() {
			value := p.settings.secrets[s.GetName()]
			if p.name == name && value != "" && originOf(cmp.Or(p.settings.text(s.GetOriginSetting()), s.GetOrigin())) == origin {
				header.Set(s.GetHeader(), s.GetPrefix()+value)
				secrets = append(secrets, value)
			}
		}
	}
	return header, secrets
}

// settingsFaults lists the mistakes in the plugin's table, a sentence each.
func (p *plugin) settingsFaults() []string {
	faults := slices.Clone(p.settings.faults)
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	declared := json.Unmarshal([]byte(p.manifest.GetSettingsSchema()), &schema) == nil
	known := slices.Collect(maps.Keys(schema.Properties))
	for _, job := range p.manifest.GetJobs() {
		known = append(known, job.GetSetting())
		if _, err := p.schedule(job); err != nil {
			faults = append(faults, err.Error())
		}
	}
	wanted := map[string]bool{}
	for _, secret := range p.manifest.GetGrants().GetSecrets() {
		known = append(known, secret.GetOriginSetting())
		wanted[secret.GetName()] = true
	}
	known = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(known))), func(key string) bool { return key == "" })
	for _, key := range slices.Sorted(maps.Keys(p.settings.public)) {
		switch value := p.settings.text(key); {
		case declared && !slices.Contains(known, key):
			faults = append(faults, fmt.Sprintf("the key %s is unknown; its keys are %s", key, strings.Join(known, ", ")))
		case strings.HasSuffix(key, "url") && value != "" && originOf(value) == "":
			faults = append(faults, key+" must be an address that starts with http:// or https://")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.settings.secrets)) {
		if p.manifest != nil && !wanted[name] {
			faults = append(faults, "it uses no secret named "+name)
		}
	}
	for i := range faults {
		faults[i] = fmt.Sprintf("[plugins.%s]: %s.", p.name, faults[i])
	}
	return faults
}
