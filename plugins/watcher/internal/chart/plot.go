package chart

import (
	"slices"
	"time"

	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
)

const (
	maxTicks = 7
	// column is the width, in pixels, within which only the highest point is drawn.
	column = 3
)

// plot is a panel at its place in the picture.
type plot struct {
	*canvas.Canvas
	Panel
	from, to      time.Time
	scale, bottom float64
}

func (p plot) x(at time.Time) float64 {
	return plotLeft + (plotRight-plotLeft)*at.Sub(p.from).Seconds()/p.to.Sub(p.from).Seconds()
}

func (p plot) y(value float64) float64 { return p.bottom - panelHeight*min(value/p.scale, 1) }

func (p plot) legend(top float64) {
	y := top + legendHeight/2
	p.Text(p.Title, margin, y, canvas.Left, canvas.Style{Size: 34, Bold: true, Colour: canvas.Ink})
	name := canvas.Style{Size: 30, Colour: canvas.Ink}
	for i, series := range p.Series {
		y += legendHeight
		p.SetColor(colour(i))
		p.DrawRoundedRectangle(margin, y-5, 36, 10, 5)
		p.Fill()
		for _, line := range p.Wrap(series.Name, 560, 1, name) {
			p.Text(line, margin+52, y, canvas.Left, name)
		}
		figures := "now " + p.Format(series.Points[len(series.Points)-1].Value) + "   peak " + p.Format(series.Peak().Value)
		p.Text(figures, plotRight, y, canvas.Right, name)
	}
}

func (p plot) axes() {
	rule := func(x1, y1, x2, y2 float64, colour canvas.Colour) {
		p.SetColor(colour)
		p.SetLineWidth(2)
		p.DrawLine(x1, y1, x2, y2)
		p.Stroke()
	}
	for i := range gridLines + 1 {
		value := p.scale * float64(i) / gridLines
		rule(plotLeft, p.y(value), plotRight, p.y(value), canvas.Rule)
		p.Text(p.Format(value), plotLeft-14, p.y(value), canvas.Right, small())
	}
	for _, at := range ticks(p.from, p.to) {
		rule(p.x(at), p.bottom, p.x(at), p.y(p.scale), canvas.Rule)
		label := at.Format("15:04")
		if label == "00:00" {
			label = at.Format("Mon 2")
		}
		p.Text(label, min(p.x(at), width-8-p.Measure(label, small())/2), p.bottom+30, canvas.Centre, small())
	}
	if p.Limit > 0 && p.Limit <= p.scale {
		p.SetDash(12, 10)
		rule(plotLeft, p.y(p.Limit), plotRight, p.y(p.Limit), canvas.Red)
		p.SetDash()
		p.Text("alert at "+p.Format(p.Limit), plotLeft+10, p.y(p.Limit)+20, canvas.Left, canvas.Style{Size: 24, Colour: canvas.Red})
	}
}

// ticks returns round times of day, or midnights, in the zone of to.
func ticks(from, to time.Time) []time.Time {
	steps := []int{1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720, 1440, 2880}
	step := steps[len(steps)-1]
	if i := slices.IndexFunc(steps, func(minutes int) bool { return to.Sub(from).Minutes() <= float64(minutes*maxTicks) }); i >= 0 {
		step = steps[i]
	}
	var times []time.Time
	year, month, day := from.In(to.Location()).Date()
	for minute := 0; ; minute += step {
		at := time.Date(year, month, day, 0, minute, 0, 0, to.Location())
		if at.After(to) {
			return times
		}
		if !at.Before(from) {
			times = append(times, at)
		}
	}
}

func (p plot) line(series Series, colour canvas.Colour, shaded bool) {
	for _, run := range runs(series.Points) {
		run = p.peaks(run)
		trace := func() {
			for _, point := range run {
				p.LineTo(p.x(point.At), p.y(point.Value))
			}
		}
		if shaded {
			trace()
			p.LineTo(p.x(run[len(run)-1].At), p.bottom)
			p.LineTo(p.x(run[0].At), p.bottom)
			p.SetColor(colour.Faded(0.12))
			p.Fill()
		}
		p.SetColor(colour)
		p.SetLineWidth(3.5)
		trace()
		p.Stroke()
		last := run[len(run)-1]
		p.DrawCircle(p.x(last.At), p.y(last.Value), 5)
		p.Fill()
	}
}

// runs cuts the points where some are missing, so that an outage shows as a gap.
func runs(points []Point) [][]Point {
	var gaps []time.Duration
	for i := 1; i < len(points); i++ {
		gaps = append(gaps, points[i].At.Sub(points[i-1].At))
	}
	var all [][]Point
	start, sorted := 0, slices.Sorted(slices.Values(gaps))
	for i, gap := range gaps {
		if gap > max(4*sorted[(len(sorted)-1)/2], 5*time.Minute) {
			all, start = append(all, points[start:i+1]), i+1
		}
	}
	return append(all, points[start:])
}

// peaks thins the points without losing a spike, as averaging would.
func (p plot) peaks(points []Point) []Point {
	var kept []Point
	for _, point := range points {
		if n := len(kept); n == 0 || int(p.x(point.At)/column) != int(p.x(kept[n-1].At)/column) {
			kept = append(kept, point)
		} else if point.Value > kept[n-1].Value {
			kept[n-1] = point
		}
	}
	return kept
}
