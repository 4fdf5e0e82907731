// Package canvas is the drawing surface, typeface and palette that Pipe's
// pictures share. It needs nothing from the system.
package canvas

import (
	"bytes"
	"fmt"
	"image/color"
	"strings"
	"sync"
	"unicode"

	"github.com/fogleman/gg"
	"github.com/golang/freetype/truetype"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
)

// Colour is written 0xRRGGBB.
type Colour uint32

// The palette. The five hues stay apart for the colour-blind.
const (
	Paper  Colour = 0xffffff
	Ink    Colour = 0x1f2933
	Muted  Colour = 0x616e7c
	Rule   Colour = 0xe1e5ea
	Blue   Colour = 0x0b6bcb
	Orange Colour = 0xd97706
	Green  Colour = 0x0f8a6a
	Purple Colour = 0x8b4fc2
	Red    Colour = 0xc62828
)

// RGBA implements color.Color.
func (c Colour) RGBA() (r, g, b, a uint32) { return c.Faded(1).RGBA() }

// Faded returns the colour with an opacity between 0 and 1.
func (c Colour) Faded(opacity float64) color.Color {
	return color.NRGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: uint8(255 * opacity)}
}

// Style is a size of type, in pixels, with its weight and colour.
type Style struct {
	Size   float64
	Bold   bool
	Colour Colour
}

// Align says which part of a text is at its position.
type Align float64

// The alignments.
const (
	Left   Align = 0
	Centre Align = 0.5
	Right  Align = 1
)

var typefaces = sync.OnceValues(func() (regular, bold *truetype.Font) {
	// Both are compiled in, so parsing cannot fail.
	regular, _ = truetype.Parse(goregular.TTF)
	bold, _ = truetype.Parse(gobold.TTF)
	return regular, bold
})

// Canvas is a white picture. It is not safe for concurrent use.
type Canvas struct {
	*gg.Context
	faces map[Style]font.Face
}

// New returns a canvas of that many pixels.
func New(width, height int) *Canvas {
	c := &Canvas{Context: gg.NewContext(width, height), faces: map[Style]font.Face{}}
	c.SetColor(Paper)
	c.Clear()
	return c
}

func (c *Canvas) use(style Style) {
	key := Style{Size: style.Size, Bold: style.Bold}
	if c.faces[key] == nil {
		typeface, bold := typefaces()
		if style.Bold {
			typeface = bold
		}
		c.faces[key] = truetype.NewFace(typeface, &truetype.Options{Size: style.Size, GlyphCacheEntries: 128})
	}
	c.SetFontFace(c.faces[key])
	c.SetColor(style.Colour)
}

// Text writes one line whose middle is at y.
func (c *Canvas) Text(text string, x, y float64, align Align, style Style) {
	c.use(style)
	c.DrawStringAnchored(drawable(text), x, y+0.35*style.Size, float64(align), 0)
}

// Measure returns the width of one line.
func (c *Canvas) Measure(text string, style Style) float64 {
	c.use(style)
	width, _ := c.MeasureString(drawable(text))
	return width
}

// Wrap breaks text into at most limit lines that fit the width, preferably at
// spaces and punctuation. If some text is left over, the last ends in an ellipsis.
func (c *Canvas) Wrap(text string, width float64, limit int, style Style) []string {
	var lines []string
	for rest := []rune(strings.TrimSpace(drawable(text))); len(rest) > 0 && len(lines) < limit; {
		fits := 1
		for fits < len(rest) && c.Measure(string(rest[:fits+1]), style) <= width {
			fits++
		}
		if fits < len(rest) && len(lines) == limit-1 {
			return append(lines, string(rest[:max(fits-2, 1)])+"…")
		}
		for i := fits; fits < len(rest) && i > fits/3; i-- {
			if rest[i] == ' ' || strings.ContainsRune("./-_,:", rest[i-1]) && !unicode.IsDigit(rest[i]) {
				fits = i
				break
			}
		}
		lines = append(lines, strings.TrimSpace(string(rest[:fits])))
		rest = []rune(strings.TrimSpace(string(rest[fits:])))
	}
	return lines
}

// drawable drops the emoji that the typeface lacks, and marks missing letters.
func drawable(text string) string {
	typeface, _ := typefaces()
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsPrint(r) && typeface.Index(r) != 0:
			return r
		case unicode.IsLetter(r):
			return '?'
		default:
			return -1
		}
	}, text)
}

// PNG encodes the picture.
func (c *Canvas) PNG() ([]byte, error) {
	var encoded bytes.Buffer
	if err := c.EncodePNG(&encoded); err != nil {
		return nil, fmt.Errorf("encode the picture: %w", err)
	}
	return encoded.Bytes(), nil
}
