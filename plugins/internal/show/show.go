// Package show words sizes, spans and lists for people.
package show

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pipe-chatops/pipe/sdk"
	"github.com/pipe-chatops/pipe/sdk/server"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Bytes returns a size such as "1.5 GiB".
func Bytes(n uint64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for size >= 1000 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	if size >= 10 || units[0] == "B" {
		return fmt.Sprintf("%.0f %s", size, units[0])
	}
	return fmt.Sprintf("%.1f %s", size, units[0])
}

// Percent rounds down, so that nothing reads as at a threshold that it is below.
func Percent(percent float64) string { return fmt.Sprintf("%d%%", int(percent)) }

// Usage returns a share of bytes such as "37% (1.5 GiB of 4.0 GiB)".
func Usage(u server.Usage) string {
	return fmt.Sprintf("%s (%s of %s)", Percent(u.Percent()), Bytes(u.Used), Bytes(u.Total))
}

// Span returns a length of time in its largest fitting unit, such as "3 days".
func Span(d time.Duration) string {
	switch {
	case d >= 2*Day:
		return Count(int(d/Day), "day")
	case d >= time.Hour:
		return Count(int(d/time.Hour), "hour")
	case d >= time.Minute:
		return Count(int(d/time.Minute), "minute")
	default:
		return "under a minute"
	}
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// List joins the first few names and counts the rest.
func List(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

// Why returns the reason that a query failed, without a full stop.
func Why(err error) string {
	text := err.Error()
	if failed, ok := errors.AsType[*sdk.OutcomeError](err); ok && failed.Outcome.Message != "" {
		text = failed.Outcome.Message
	}
	return strings.TrimSuffix(text, ".")
}

// Page builds a reply from lines of plain text: Markdown for a person, and for
// a model the same without the escapes.
type Page struct {
	ForModel bool
	text     strings.Builder
}

func (p *Page) literal(text string) string {
	if p.ForModel {
		return strings.Join(strings.Fields(text), " ")
	}
	return sdk.Escape(text)
}

// Heading starts a part.
func (p *Page) Heading(text string) { p.text.WriteString("\n**" + p.literal(text) + "**\n") }

// Item adds an entry to a list.
func (p *Page) Item(text string) { p.text.WriteString("- " + p.literal(text) + "\n") }

// Items adds up to limit entries, and counts the rest.
func (p *Page) Items(texts []string, limit int) {
	for _, text := range texts[:min(len(texts), limit)] {
		p.Item(text)
	}
	if len(texts) > limit {
		p.Item(fmt.Sprintf("and %d more", len(texts)-limit))
	}
}

// Say adds a paragraph.
func (p *Page) Say(text string) { p.text.WriteString("\n" + p.literal(text) + "\n") }

// Reply returns what has been written.
func (p *Page) Reply() sdk.Reply { return sdk.Reply{Text: strings.TrimSpace(p.text.String())} }
