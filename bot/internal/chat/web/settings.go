package web

import (
	"maps"
	"slices"
)

// settings names keys and secrets, and never holds one.
func (v *visit) settings() error {
	type provider struct {
		ID       string `json:"id"`
		Model    string `json:"model"`
		InUse    bool   `json:"inUse"`
		NeedsKey bool   `json:"needsKey"`
		KeyFrom  string `json:"keyFrom"`
	}
	type device struct {
		ID    string `json:"id"`
		Kind  string `json:"kind"`
		Role  string `json:"role"`
		Owner string `json:"owner"`
		Used  int64  `json:"used"`
	}
	var all struct {
		Providers []provider `json:"providers"`
		Secrets   []string   `json:"secrets"`
		Devices   []device   `json:"devices"`
		Problem   string     `json:"problem"`
	}
	for _, p := range v.config.Models.List() {
		all.Providers = append(all.Providers, provider{p.ID, p.Model, p.InUse, p.KeyVariable != "", p.KeyFrom})
	}
	values, err := v.config.Secrets.Values()
	if all.Secrets = slices.Sorted(maps.Keys(values)); err != nil {
		all.Problem = err.Error()
	}
	devices, err := v.devices.List(v.r.Context())
	if err != nil {
		return err
	}
	for _, d := range devices {
		all.Devices = append(all.Devices, device{d.ID, d.Kind, string(d.Role), d.Owner, d.Used.UnixMilli()})
	}
	return answer(v, all)
}

// saveKey takes no address, so a key goes only to its provider's own.
func (v *visit) saveKey() error {
	body, err := read[struct {
		Provider, Model, Key string
		Use                  bool
	}](v, smallBody)
	if err != nil {
		return err
	}
	if body.Key != "" || !body.Use {
		err = v.config.Models.SaveKey(v.r.Context(), v.actor(), body.Provider, body.Model, body.Key)
	}
	if err == nil && body.Use {
		err = v.config.Models.Switch(v.r.Context(), v.actor(), body.Provider, body.Model)
	}
	return v.refuseWith(err)
}

func (v *visit) saveSecret() error {
	body, err := read[struct {
		Name, Value string
		Remove      bool
	}](v, smallBody)
	switch {
	case err != nil:
		return err
	case body.Remove:
		return v.refuseWith(v.config.Secrets.Remove(v.actor().Label(), body.Name))
	default:
		return v.refuseWith(v.config.Secrets.Set(v.actor().Label(), body.Name, body.Value))
	}
}
