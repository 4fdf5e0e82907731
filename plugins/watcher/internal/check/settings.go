package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/plugins/watcher/internal/alarm"
	"github.com/pipe-chatops/pipe/sdk"
)

// Settings is the table [plugins.watcher].
type Settings struct {
	// Interval is read by the core, which schedules the rounds.
	Interval     json.RawMessage `json:"interval,omitempty"`
	SlowInterval sdk.Duration    `json:"slow_interval,omitempty"`

	DiskWarning   float64 `json:"disk_warning,omitempty"`
	DiskCritical  float64 `json:"disk_critical,omitempty"`
	MemoryWarning float64 `json:"memory_warning,omitempty"`
	Hysteresis    float64 `json:"hysteresis,omitempty"`
	LoadPerCore   float64 `json:"load_per_core,omitempty"`

	CertificateWarningDays  float64 `json:"certificate_warning_days,omitempty"`
	CertificateCriticalDays float64 `json:"certificate_critical_days,omitempty"`
	ForecastDays            float64 `json:"forecast_days,omitempty"`
	ForecastWarningDays     float64 `json:"forecast_warning_days,omitempty"`

	SSHFailures            int `json:"ssh_failures,omitempty"`
	SSHFailuresBeforeLogin int `json:"ssh_failures_before_login,omitempty"`
	RestartsPerDay         int `json:"restarts_per_day,omitempty"`

	Backups      []string     `json:"backups,omitempty"`
	BackupMaxAge sdk.Duration `json:"backup_max_age,omitempty"`

	// Ignore holds alert keys, in which * stands for anything.
	Ignore []string `json:"ignore,omitempty"`
}

func defaults() Settings {
	return Settings{
		SlowInterval: sdk.Duration(time.Hour),
		DiskWarning:  90, DiskCritical: 97, MemoryWarning: 92, Hysteresis: 3, LoadPerCore: 2,
		CertificateWarningDays: 14, CertificateCriticalDays: 3, ForecastDays: 7, ForecastWarningDays: 3,
		SSHFailures: 60, SSHFailuresBeforeLogin: 5, RestartsPerDay: 3,
		BackupMaxAge: sdk.Duration(26 * time.Hour),
	}
}

// loadSettings returns the defaults along with any error: a slip in the config
// must not leave the server unwatched.
func loadSettings(call *sdk.Call) (Settings, error) {
	settings, err := sdk.Settings(call, defaults())
	if err == nil {
		err = settings.validate()
	}
	if err != nil {
		return defaults(), err
	}
	return settings, nil
}

func (s Settings) validate() error {
	var faults []error
	within := func(key string, value, low, high float64) {
		if value < low || value > high {
			faults = append(faults, fmt.Errorf("plugins.watcher.%s is %g, but must be from %g to %g", key, value, low, high))
		}
	}
	within("disk_warning", s.DiskWarning, 1, 100)
	within("disk_critical", s.DiskCritical, 1, 100)
	within("memory_warning", s.MemoryWarning, 1, 100)
	within("hysteresis", s.Hysteresis, 0, 50)
	within("load_per_core", s.LoadPerCore, 0.1, 1000)
	within("certificate_warning_days", s.CertificateWarningDays, 0, 365)
	within("certificate_critical_days", s.CertificateCriticalDays, 0, 365)
	within("forecast_days", s.ForecastDays, 0, 365)
	within("forecast_warning_days", s.ForecastWarningDays, 0, 365)
	within("ssh_failures", float64(s.SSHFailures), 1, 10_000)
	within("ssh_failures_before_login", float64(s.SSHFailuresBeforeLogin), 1, 10_000)
	within("restarts_per_day", float64(s.RestartsPerDay), 1, maxRestartsKept)
	if s.SlowInterval <= 0 || s.BackupMaxAge <= 0 {
		faults = append(faults, errors.New("plugins.watcher.slow_interval and backup_max_age must be above zero"))
	}
	return errors.Join(faults...)
}

// Ignores reports whether the operator has asked not to hear of the key.
func (s Settings) Ignores(key string) bool {
	return slices.ContainsFunc(s.Ignore, func(pattern string) bool { return matches(pattern, key) })
}

// Heeded drops the conditions that are ignored, or are only fading.
func (s Settings) Heeded(conditions []alarm.Condition) []alarm.Condition {
	return slices.DeleteFunc(conditions, func(c alarm.Condition) bool { return c.Fading || s.Ignores(c.Key()) })
}

// matches is a glob whose * also crosses slashes, since keys hold paths.
func matches(pattern, key string) bool {
	head, tail, wild := strings.Cut(pattern, "*")
	rest, ok := strings.CutPrefix(key, head)
	if !wild || !ok {
		return ok && rest == ""
	}
	for i := range len(rest) + 1 {
		if matches(tail, rest[i:]) {
			return true
		}
	}
	return false
}
