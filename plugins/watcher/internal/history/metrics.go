// Package history keeps the server's metrics and snapshots in plain files, and
// tells what changed and where things are heading. Adding to it costs the same
// however much it holds.
package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// MetricsKept is how far back samples go.
const MetricsKept = 8 * show.Day

// Store is the history in one directory. One writer and any readers may use it at once.
type Store struct{ Dir string }

// Sample is the server's vital signs at one time. All but the load are percentages.
type Sample struct {
	At     time.Time          `json:"at"`
	Load   float64            `json:"load"`
	CPU    float64            `json:"cpu"`
	Memory float64            `json:"memory"`
	Swap   float64            `json:"swap"`
	Disks  map[string]float64 `json:"disks"`
}

// SampleOf takes what is worth keeping from a host's statistics.
func SampleOf(host server.Host, at time.Time) Sample {
	round := func(value float64) float64 { return math.Round(value*100) / 100 }
	sample := Sample{
		At: at.UTC().Truncate(time.Second), Load: host.Load[0], CPU: round(host.CPU),
		Memory: round(host.Memory.Percent()), Swap: round(host.Swap.Percent()), Disks: map[string]float64{},
	}
	for _, disk := range host.Disks {
		sample.Disks[disk.Mount] = round(disk.Space.Percent())
	}
	return sample
}

func (s Store) metricsFile(day time.Time) string {
	return filepath.Join(s.Dir, "metrics-"+day.UTC().Format(time.DateOnly)+".jsonl")
}

// Record appends a sample to its day's file, and on a new day drops old ones.
func (s Store) Record(sample Sample) error {
	line, err := json.Marshal(sample)
	if err != nil {
		return err
	}
	name := s.metricsFile(sample.At)
	if _, err := os.Stat(name); err != nil {
		s.dropMetricsBefore(sample.At.Add(-MetricsKept))
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("record a sample: %w", err)
	}
	// The newline comes first so that a line cut short by a full disk spoils no other.
	_, err = file.Write(append([]byte{'\n'}, line...))
	return errors.Join(err, file.Close())
}

func (s Store) dropMetricsBefore(oldest time.Time) {
	for _, name := range s.files("metrics-*.jsonl") {
		if name < s.metricsFile(oldest) {
			_ = os.Remove(name) // Tomorrow tries again.
		}
	}
}

// files returns the paths whose names match, in order.
func (s Store) files(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(s.Dir), pattern) // The patterns are constants.
	for i, name := range names {
		names[i] = filepath.Join(s.Dir, name)
	}
	return names
}

// Samples returns those between two times, oldest first.
func (s Store) Samples(from, to time.Time) ([]Sample, error) {
	var samples []Sample
	for _, name := range s.files("metrics-*.jsonl") {
		if name < s.metricsFile(from) || name > s.metricsFile(to) {
			continue
		}
		data, err := os.ReadFile(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the metrics: %w", err)
		}
		for line := range bytes.Lines(data) {
			var sample Sample
			if json.Unmarshal(line, &sample) != nil || sample.At.Before(from) || sample.At.After(to) {
				continue
			}
			// Samples from before the clock was set back give way to later ones.
			for len(samples) > 0 && samples[len(samples)-1].At.After(sample.At) {
				samples = samples[:len(samples)-1]
			}
			samples = append(samples, sample)
		}
	}
	return samples, nil
}
