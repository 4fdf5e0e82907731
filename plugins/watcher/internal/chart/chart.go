// Package chart draws series over time as a PNG that can be read on a phone.
package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
)

// A phone shows the picture at about a third of this size.
const (
	width        = 1080
	margin       = 36
	headerHeight = 140
	panelHeight  = 330
	legendHeight = 44
	axisHeight   = 70
	plotLeft     = 120
	plotRight    = width - margin
	gridLines    = 4
	// MaxSeries is how many lines one panel can keep apart.
	MaxSeries = 4
)

// Chart is one or more panels over the same period.
type Chart struct {
	Title, Subtitle string
	From, To        time.Time
	Panels          []Panel
}

// Panel is series that share a scale.
type Panel struct {
	Title string
	// Percent panels run from 0 to 100; others from 0 to their highest value.
	Percent bool
	// Limit, if above zero and within the scale, is drawn as a dashed line.
	Limit  float64
	Series []Series
}

// Series is one line. Its points are in order of time.
type Series struct {
	Name   string
	Points []Point
}

// Point is a value at a time.
type Point struct {
	At    time.Time
	Value float64
}

// Format writes a value in the panel's unit.
func (p Panel) Format(value float64) string {
	if p.Percent {
		return fmt.Sprintf("%d%%", int(value))
	}
	return fmt.Sprintf("%.3g", value)
}

// Peak returns the series' highest point. It must have one.
func (s Series) Peak() Point {
	return slices.MaxFunc(s.Points, func(a, b Point) int { return cmp.Compare(a.Value, b.Value) })
}

func (p Panel) height() float64 {
	return legendHeight*float64(1+len(p.Series)) + 24 + panelHeight + axisHeight
}

// top returns a round number that is above every value.
func (p Panel) top() float64 {
	if p.Percent {
		return 100
	}
	highest := 1.0
	for _, series := range p.Series {
		highest = max(highest, series.Peak().Value)
	}
	magnitude := math.Pow(10, math.Floor(math.Log10(highest)))
	for _, factor := range []float64{1, 2, 4, 6, 8} {
		if factor*magnitude >= highest {
			return factor * magnitude
		}
	}
	return 10 * magnitude
}

// PNG draws the chart, with times in the zone of To. Every series needs a point.
func (c Chart) PNG() ([]byte, error) {
	height := float64(headerHeight)
	for _, panel := range c.Panels {
		height += panel.height()
	}
	picture := canvas.New(width, int(height))
	heading := canvas.Style{Size: 42, Bold: true, Colour: canvas.Ink}
	for _, line := range picture.Wrap(c.Title, width-2*margin, 1, heading) {
		picture.Text(line, margin, 48, canvas.Left, heading)
	}
	picture.Text(c.Subtitle, margin, 92, canvas.Left, small())
	y := float64(headerHeight)
	for _, panel := range c.Panels {
		p := plot{Canvas: picture, Panel: panel, from: c.From, to: c.To, scale: panel.top(), bottom: y + panel.height() - axisHeight}
		p.legend(y)
		p.axes()
		for i, series := range slices.Backward(panel.Series) {
			p.line(series, colour(i), i == 0)
		}
		y += panel.height()
	}
	return picture.PNG()
}

func small() canvas.Style { return canvas.Style{Size: 28, Colour: canvas.Muted} }

func colour(series int) canvas.Colour {
	return [MaxSeries]canvas.Colour{canvas.Blue, canvas.Orange, canvas.Green, canvas.Purple}[series%MaxSeries]
}
