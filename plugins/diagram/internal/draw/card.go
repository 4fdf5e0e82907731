package draw

import "github.com/pipe-chatops/pipe/plugins/internal/canvas"

const (
	padding    = 18
	lineHeight = 1.28
	// bevel is how far a decision's points, and a store's lid, stand out.
	bevel = 18
)

type line struct {
	text  string
	style canvas.Style
}

// card is a node or a label, with its text broken into lines.
type card struct {
	node          Node
	lines         []line
	width, height float64
}

func (c *card) write(ruler *canvas.Canvas, text string, width float64, limit int, style canvas.Style) {
	for _, part := range ruler.Wrap(text, width, limit, style) {
		c.lines = append(c.lines, line{part, style})
		c.width, c.height = max(c.width, ruler.Measure(part, style)), c.height+style.Size*lineHeight
	}
}

// nodeCard is no wider than width.
func nodeCard(ruler *canvas.Canvas, node Node, width float64) card {
	c, sides := card{node: node}, 2.0*padding
	if node.Shape == Decision || node.Shape == Pill {
		sides += bevel
	}
	c.write(ruler, node.Title, width-sides, 4, canvas.Style{Size: 30, Bold: true, Colour: canvas.Ink})
	for _, detail := range node.Details {
		c.write(ruler, detail, width-sides, 3, canvas.Style{Size: 26, Colour: canvas.Muted})
	}
	c.width, c.height = max(c.width+sides, 110), max(c.height, 38)+1.6*padding
	if node.Shape == Store {
		c.height += 1.5 * bevel
	}
	return c
}

func labelCard(ruler *canvas.Canvas, text string, width float64) card {
	var c card
	c.write(ruler, text, width, 3, canvas.Style{Size: 26, Colour: canvas.Ink})
	return c
}

func (c card) paintText(on *canvas.Canvas, x, y float64) {
	for _, l := range c.lines {
		y -= l.style.Size * lineHeight / 2
	}
	for _, l := range c.lines {
		on.Text(l.text, x, y+l.style.Size*lineHeight/2, canvas.Centre, l.style)
		y += l.style.Size * lineHeight
	}
}

func (c card) paintLabel(on *canvas.Canvas, x, y float64) {
	if len(c.lines) > 0 {
		on.SetColor(canvas.Paper)
		on.DrawRoundedRectangle(x-c.width/2-6, y-c.height/2, c.width+12, c.height, 8)
		on.Fill()
		c.paintText(on, x, y)
	}
}

// paintNode draws the card around its centre.
func (c card) paintNode(on *canvas.Canvas, x, y float64) {
	left, top, right, bottom := x-c.width/2, y-c.height/2, x+c.width/2, y+c.height/2
	const lid = bevel * 0.7
	switch c.node.Shape {
	case Pill:
		on.DrawRoundedRectangle(left, top, c.width, c.height, min(c.height/2, 36))
	case Decision:
		for _, corner := range [][2]float64{{left, y}, {left + bevel, top}, {right - bevel, top}, {right, y}, {right - bevel, bottom}, {left + bevel, bottom}} {
			on.LineTo(corner[0], corner[1])
		}
	case Store:
		on.DrawEllipticalArc(x, top+lid, c.width/2, lid, halfTurn, 2*halfTurn)
		on.DrawEllipticalArc(x, bottom-lid, c.width/2, lid, 0, halfTurn)
	default:
		on.DrawRoundedRectangle(left, top, c.width, c.height, 12)
	}
	on.ClosePath()
	on.SetColor(canvas.Paper)
	on.FillPreserve()
	on.SetColor(c.node.Colour.Faded(0.09))
	on.FillPreserve()
	on.SetColor(c.node.Colour)
	on.SetLineWidth(3)
	on.Stroke()
	if c.node.Shape == Store {
		on.DrawEllipticalArc(x, top+lid, c.width/2, lid, 0, halfTurn)
		on.Stroke()
		y += lid / 1.5
	}
	c.paintText(on, x, y)
}
