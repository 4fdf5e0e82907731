package history

import (
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/show"
)

// ForecastWindow is how much history a forecast rests on.
const ForecastWindow = 48 * time.Hour

// A forecast needs this much evidence, of a disk this full, filling this fast.
const (
	minSamples = 12
	minSpan    = 6 * time.Hour
	minUsed    = 50
	minPerDay  = 0.5
)

// Trend is how fast a disk fills, in points a day, and how soon it is full.
type Trend struct {
	PerDay float64
	Full   time.Duration
}

// Forecast fits a line through a disk's usage. One large copy is not a trend,
// and nor is a log that is rotated daily: the disk must also be growing in both
// halves of the period, and from the first half to the second.
func Forecast(samples []Sample, mount string) (trend Trend, filling bool) {
	var days, used []float64
	for _, sample := range samples {
		if percent, ok := sample.Disks[mount]; ok {
			days, used = append(days, sample.At.Sub(samples[0].At).Hours()/24), append(used, percent)
		}
	}
	n := len(used)
	if n < minSamples || days[n-1]-days[0] < minSpan.Hours()/24 || used[n-1] < minUsed {
		return trend, false
	}
	trend.PerDay = slope(days, used)
	half := n / 2
	gain := func(from, to int) float64 { return (used[to] - used[from]) / (days[to] - days[from]) }
	rise := (slices.Min(used[half:]) - slices.Min(used[:half])) / (days[half] - days[0])
	// Written so that the NaN of samples without a span between them fails too.
	if growing := trend.PerDay >= minPerDay && min(gain(0, half), gain(half, n-1), rise) >= minPerDay/2; !growing {
		return trend, false
	}
	trend.Full = time.Duration((100 - used[n-1]) / trend.PerDay * float64(show.Day))
	return trend, true
}

// slope is that of the least-squares line.
func slope(xs, ys []float64) float64 {
	var sumX, sumY, sumXX, sumXY float64
	for i, x := range xs {
		sumX, sumY, sumXX, sumXY = sumX+x, sumY+ys[i], sumXX+x*x, sumXY+x*ys[i]
	}
	n := float64(len(xs))
	return (n*sumXY - sumX*sumY) / (n*sumXX - sumX*sumX)
}
