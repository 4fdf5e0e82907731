package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Settings returns defaults, overlaid with the plugin's table in Pipe's
// config. Json tags name the keys. Maps and slices in defaults may be written
// to, so pass a fresh value.
func Settings[T any](call *Call, defaults T) (T, error) {
	if len(call.settings) == 0 {
		return defaults, nil
	}
	err := json.Unmarshal(call.settings, &defaults)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return defaults, fmt.Errorf("plugins.%s.%s in Pipe's config is a %s, but must be a %s", call.plugin, wrong.Field, wrong.Value, wrong.Type)
	}
	if err != nil {
		return defaults, fmt.Errorf("[plugins.%s] in Pipe's config: %w", call.plugin, err)
	}
	return defaults, nil
}

// Duration is a setting written as "90s" or "26h", or as a number of seconds.
type Duration time.Duration

// UnmarshalJSON accepts both forms.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var seconds float64
	if json.Unmarshal(data, &seconds) == nil {
		*d = Duration(seconds * float64(time.Second))
		return nil
	}
	var text string
	if json.Unmarshal(data, &text) == nil {
		if parsed, err := time.ParseDuration(text); err == nil {
			*d = Duration(parsed)
			return nil
		}
	}
	return fmt.Errorf(`%s is not a duration such as "90s" or "2h"`, data)
}

// MarshalJSON writes the first form.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).String()) }
