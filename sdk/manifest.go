package sdk

import (
	"fmt"

	"github.com/pipe-chatops/pipe/sdk/wire"
)

func (p Plugin) manifest() (*wire.Manifest, error) {
	settings, err := p.Settings.encode()
	if err != nil {
		return nil, fmt.Errorf("settings: %w", err)
	}
	m := &wire.Manifest{Name: p.Name, Version: p.Version, Description: p.Description, Grants: p.Grants.encode(), SettingsSchema: settings}
	for _, t := range p.Tools {
		schema, err := t.schema.encode()
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", t.name, err)
		}
		m.Tools = append(m.Tools, &wire.Tool{Name: t.name, Description: t.description, Group: t.group, Schema: schema})
	}
	for _, c := range p.Commands {
		m.Commands = append(m.Commands, &wire.Command{
			Name: c.Name, Usage: c.Usage, Help: c.Help, Immediate: c.Immediate, AdminOnly: c.AdminOnly, Hidden: c.Hidden,
		})
	}
	for _, j := range p.Jobs {
		m.Jobs = append(m.Jobs, &wire.Job{Name: j.Name, Schedule: j.schedule(), Setting: j.Setting})
	}
	for _, s := range p.Sections {
		m.Sections = append(m.Sections, string(s.Page))
	}
	return m, m.Validate()
}

func (j Job) schedule() string {
	switch {
	case j.At != "":
		return j.At
	case j.Every != 0:
		return j.Every.String()
	default:
		return "off"
	}
}

func (g Grants) encode() *wire.Grants {
	grants := &wire.Grants{Hosts: g.Hosts, Model: g.Model, Notify: g.Notify, Preapproved: g.Preapproved, Mcp: g.MCP, Search: g.Search}
	for _, kind := range g.Actions {
		grants.Actions = append(grants.Actions, string(kind))
	}
	for _, list := range g.Lists {
		grants.Lists = append(grants.Lists, string(list))
	}
	for _, s := range g.Secrets {
		grants.Secrets = append(grants.Secrets, &wire.Secret{
			Name: s.Name, Origin: s.Origin, OriginSetting: s.OriginSetting, Header: s.Header, Prefix: s.Prefix,
		})
	}
	return grants
}
