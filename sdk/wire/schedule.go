package wire

import (
	"fmt"
	"time"
)

// Schedule is when a job runs. The zero value is off.
type Schedule struct {
	// Every is the interval, unless the job is Daily at Hour and Minute.
	Every        time.Duration
	Daily        bool
	Hour, Minute int
}

// ParseSchedule reads an interval such as "2m", a daily time such as "07:00", or "off".
func ParseSchedule(text string) (Schedule, error) {
	if text == "off" || text == "0" {
		return Schedule{}, nil
	}
	if at, err := time.Parse("15:04", text); err == nil {
		return Schedule{Daily: true, Hour: at.Hour(), Minute: at.Minute()}, nil
	}
	if every, err := time.ParseDuration(text); err == nil && every >= time.Second {
		return Schedule{Every: every}, nil
	}
	return Schedule{}, fmt.Errorf(`%q is not a schedule: use an interval of a second or more such as "2m", a daily time such as "07:00", or "off"`, text)
}
