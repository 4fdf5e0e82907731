package config

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/pipe-chatops/pipe/bot/internal/spelling"
)

// Plugin is one [plugins.NAME] table.
type Plugin struct {
	// Enabled is false if the table says so or refers to an unset variable.
	Enabled bool
	// Settings is the rest of the table as a JSON object, with variables expanded.
	Settings json.RawMessage

	// turnedOff is set if the table itself says so.
	turnedOff bool
}

// Plugin returns the named plugin's settings. One without a table is enabled.
func (c *Config) Plugin(name string) Plugin {
	if plugin, ok := c.Plugins[name]; ok {
		return plugin
	}
	return Plugin{Enabled: true, Settings: json.RawMessage("{}")}
}

// CheckPlugins compares the [plugins.NAME] tables with the plugins that exist.
// A table for another name gets a hint, since its plugin may be added later. If
// it looks meant to turn off one that exists, that is an error.
func (c *Config) CheckPlugins(installed []string) (hints []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Plugins)) {
		if slices.Contains(installed, name) {
			continue
		}
		mistake := &Error{File: c.File, Line: c.lines["plugins."+name], Key: "plugins." + name, Problem: "no such plugin is installed, so this table does nothing."}
		nearest, similar := spelling.Nearest(name, installed)
		if similar {
			mistake.Problem = "no such plugin is installed; did you mean plugins." + nearest + "?"
		}
		if similar && c.Plugins[name].turnedOff {
			err = errors.Join(err, mistake)
		} else {
			hints = append(hints, mistake.Error())
		}
	}
	return hints, err
}

func (d *decoder) plugin(key string, value toml.Primitive) Plugin {
	plugin := Plugin{Enabled: true}
	settings := map[string]json.RawMessage{}
	complete := true
	for name, entry := range d.entries(key, value) {
		switch {
		case name == "enabled":
			d.value(key+".enabled", entry, reflect.ValueOf(&plugin.Enabled).Elem(), "")
		case spelling.Distance(strings.ToLower(name), "enabled") <= 1:
			// As a free setting, this would leave on a plugin that was meant to be off.
			d.fail(key+"."+name, "unknown key; did you mean enabled?")
		default:
			settings[name] = d.setting(key+"."+name, entry)
		}
	}
	for unset := range d.unset {
		if strings.HasPrefix(unset, key+".") {
			d.explain(unset, "The plugin "+strings.TrimPrefix(key, "plugins."), plugin.Enabled)
			complete = false
		}
	}
	plugin.turnedOff = !plugin.Enabled
	plugin.Enabled = plugin.Enabled && complete
	plugin.Settings, _ = json.Marshal(settings) // Its values are valid JSON already.
	return plugin
}

// setting turns a value of any shape into JSON.
func (d *decoder) setting(key string, value toml.Primitive) json.RawMessage {
	var encoded []byte
	var err error
	switch shape := d.inspect(value); shape.kind {
	case kindTable:
		object := map[string]json.RawMessage{}
		for name, entry := range d.entries(key, value) {
			object[name] = d.setting(key+"."+name, entry)
		}
		encoded, err = json.Marshal(object)
	case kindList:
		list := []json.RawMessage{}
		for _, item := range d.items(value) {
			list = append(list, d.setting(key, item))
		}
		encoded, err = json.Marshal(list)
	case kindText:
		text := shape.text
		if strings.Contains(text, "${") || strings.Contains(key, ".secrets.") || soundsSecret(key[strings.LastIndex(key, ".")+1:]) {
			text = d.secret(key, text).Reveal()
		}
		encoded, err = json.Marshal(text)
	case kindDate:
		encoded, err = json.Marshal(shape.text)
	default:
		encoded, err = json.Marshal(json.RawMessage(shape.text))
	}
	if err != nil {
		d.fail(key, "write a finite number")
	}
	return encoded
}
