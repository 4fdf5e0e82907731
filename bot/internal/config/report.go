package config

import (
	"errors"
	"time"
)

// Report says which pages Pipe sends unasked.
type Report struct {
	// At is a time of day, or "off".
	At string `toml:"at" default:"07:00" as:"time-of-day"`
	// Welcome sends the map, the score and three fixes after the first message ever.
	Welcome bool `toml:"welcome" default:"true"`
}

func timeOfDay(text string) (string, error) {
	if _, err := time.Parse("15:04", text); err != nil && text != "off" {
		return "", errors.New(`write a time of day such as "07:00", or "off"`)
	}
	return text, nil
}
