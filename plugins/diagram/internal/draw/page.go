package draw

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pipe-chatops/pipe/plugins/internal/canvas"
)

const (
	// pageWidth is a phone's. Chats shrink a picture to fit a square, so a
	// page taller than pageHeight would lose its legibility.
	pageWidth  = 1080
	pageHeight = 1900
	margin     = 28
	inset      = 22
	titleRoom  = 96
	panelTitle = 62
	legendRoom = 64
	// columnWidth fits two columns and a label between them into a panel.
	columnWidth = (pageWidth - 2*margin - 2*inset - 2*layerGap - labelWidth) / 2
	gridWidth   = (pageWidth - 2*margin - 2*inset - nodeGap) / 2
	// maxPixels bounds a flowchart's memory, and maxSide is what chats accept.
	maxPixels = 12_000_000
	maxSide   = 6000
)

// ErrTooLarge says that a graph cannot be drawn legibly.
var ErrTooLarge = errors.New("the diagram is too large to read as one picture; split it into smaller ones")

// Flowchart draws one graph. If it is too wide for a phone, it flows the other
// way where that is narrower.
func Flowchart(title string, graph Graph) ([]byte, error) {
	ruler := canvas.New(1, 1)
	f := newFigure(ruler, graph, 330, false)
	if f.width > pageWidth {
		graph.Sideways = !graph.Sideways
		f = slices.MinFunc([]figure{f, newFigure(ruler, graph, 330, false)}, func(a, b figure) int { return cmp.Compare(a.width, b.width) })
	}
	top := float64(2 * margin)
	if title != "" {
		top = titleRoom + margin
	}
	width, height := max(f.width+4*margin, 720), top+f.height+2*margin
	if width*height > maxPixels || max(width, height) > maxSide {
		return nil, ErrTooLarge
	}
	page := newPage(title, width, height)
	f.paint(page, (width-f.width)/2, top)
	return page.PNG()
}

func newPage(title string, width, height float64) *canvas.Canvas {
	page := canvas.New(int(width), int(height))
	writeLine(page, title, margin, titleRoom/2+4, canvas.Style{Size: 42, Bold: true, Colour: canvas.Ink})
	return page
}

func writeLine(page *canvas.Canvas, text string, x, y float64, style canvas.Style) {
	for _, fitted := range page.Wrap(text, float64(page.Width())-2*x, 1, style) {
		page.Text(fitted, x, y, canvas.Left, style)
	}
}

// Key explains a colour.
type Key struct {
	Colour canvas.Colour
	Means  string
}

// panel is a framed part of a page.
type panel struct {
	title  string
	height float64
	paint  func(on *canvas.Canvas, left, top float64)
}

// Pages draws each graph in a frame, one beneath the other, on up to limit
// pictures. A graph has either no edges, or two sideways layers. Complete is
// false if some graphs did not fit.
func Pages(title string, graphs []Graph, legend []Key, limit int) (pictures [][]byte, complete bool, err error) {
	ruler := canvas.New(1, 1)
	var panels []panel
	for _, graph := range graphs {
		if len(graph.Edges) == 0 {
			panels = append(panels, grid(ruler, graph))
			continue
		}
		f := newFigure(ruler, graph, columnWidth, true)
		panels = append(panels, panel{graph.Title, f.height, f.paint})
	}
	const frame = panelTitle + inset + nodeGap
	for len(panels) > 0 && len(pictures) < limit {
		count, height := 0, float64(titleRoom+legendRoom)
		for ; count < len(panels) && (count == 0 || height+panels[count].height+frame <= pageHeight); count++ {
			height += panels[count].height + frame
		}
		if height > maxSide {
			return nil, false, ErrTooLarge
		}
		page, y := newPage(title, pageWidth, height), float64(titleRoom)
		for _, p := range panels[:count] {
			page.SetColor(canvas.Rule)
			page.SetLineWidth(3)
			page.DrawRoundedRectangle(margin, y, pageWidth-2*margin, p.height+panelTitle+inset, 18)
			page.Stroke()
			writeLine(page, p.title, margin+inset, y+panelTitle/2+2, canvas.Style{Size: 30, Bold: true, Colour: canvas.Muted})
			p.paint(page, margin+inset, y+panelTitle)
			y += p.height + frame
		}
		paintLegend(page, legend, y+legendRoom/3)
		picture, err := page.PNG()
		if err != nil {
			return nil, false, err
		}
		pictures, panels = append(pictures, picture), panels[count:]
	}
	return pictures, len(panels) == 0, nil
}

// grid sets nodes in two columns.
func grid(ruler *canvas.Canvas, graph Graph) panel {
	var rows [][]card
	height := float64(-nodeGap)
	for nodes := range slices.Chunk(graph.Nodes, 2) {
		row := []card{nodeCard(ruler, nodes[0], gridWidth), nodeCard(ruler, nodes[len(nodes)-1], gridWidth)}
		tallest := max(row[0].height, row[1].height)
		for i := range row {
			row[i].width, row[i].height = gridWidth, tallest
		}
		rows, height = append(rows, row[:len(nodes)]), height+tallest+nodeGap
	}
	return panel{graph.Title, height, func(on *canvas.Canvas, left, top float64) {
		for _, row := range rows {
			for i, c := range row {
				c.paintNode(on, left+float64(i)*(gridWidth+nodeGap)+gridWidth/2, top+c.height/2)
			}
			top += row[0].height + nodeGap
		}
	}}
}

func paintLegend(page *canvas.Canvas, legend []Key, y float64) {
	x, style := float64(margin+inset), canvas.Style{Size: 26, Colour: canvas.Muted}
	for _, key := range legend {
		page.SetColor(key.Colour)
		page.DrawCircle(x+9, y, 9)
		page.Fill()
		page.Text(key.Means, x+28, y, canvas.Left, style)
		x += page.Measure(key.Means, style) + 56
	}
}
