package history

import (
	"time"

	"github.com/pipe-chatops/pipe/plugins/watcher/internal/show"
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

// Forecast fits a line through a disk's usage. The disk must also have grown
// in both halves of the period, so that one large copy is not taken for a trend.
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
	if !(trend.PerDay >= minPerDay) || used[n/2] <= used[0] || used[n-1] <= used[n/2] {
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
