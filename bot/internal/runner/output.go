package runner

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// margin is kept beyond what will be shown, at either end, so that a secret
// which straddles the final cut is still whole when the redactor sees it.
const margin = 32 << 10

// Output is the start and the end of what a script printed.
type Output struct {
	// Head is everything, unless Omitted is above zero.
	Head, Tail string
	// Omitted counts the bytes dropped between the two.
	Omitted int64
}

// String joins the two ends, with a line that says how much is missing.
func (o Output) String() string {
	if o.Omitted == 0 {
		return o.Head
	}
	return fmt.Sprintf("%s\n[... %d bytes omitted ...]\n%s", strings.TrimSuffix(o.Head, "\n"), o.Omitted, o.Tail)
}

// Fit redacts the output and then cuts it to its first and last lines, about
// limit bytes in all. With a limit up to the request's MaxOutput, the text
// beside the gap, where a secret could have lost its label, is never shown.
func (o Output) Fit(limit int, redact func(string) string) (text string, truncated bool) {
	head := redact(o.Head)
	if o.Omitted == 0 && len(head) <= limit {
		return head, false
	}
	tail, size := head, len(head)
	headRoom, tailRoom := limit/2, limit/2
	if o.Omitted > 0 {
		tail = redact(o.Tail)
		size += len(tail)
		// Redaction may have shrunk an end; the margin stays hidden all the same.
		headRoom = min(headRoom, max(len(head)-margin/2, 0))
		tailRoom = min(tailRoom, max(len(tail)-margin/2, 0))
	}
	head, tail = firstLines(head, headRoom), lastLines(tail, tailRoom)
	return Output{head, tail, o.Omitted + int64(size-len(head)-len(tail))}.String(), true
}

// firstLines returns at most limit bytes, ending with a line unless that would lose over half.
func firstLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if end := strings.LastIndexByte(text[:limit], '\n') + 1; end > 0 && end >= limit-min(limit/2, margin/4) {
		return text[:end]
	}
	for range utf8.UTFMax - 1 {
		if limit > 0 && !utf8.RuneStart(text[limit]) {
			limit--
		}
	}
	return text[:limit]
}

// lastLines is firstLines from the other end.
func lastLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start := len(text) - limit
	if skip := strings.IndexByte(text[start-1:], '\n'); skip >= 0 && skip <= min(limit/2, margin/4) {
		return text[start+skip:]
	}
	for range utf8.UTFMax - 1 {
		if start < len(text) && !utf8.RuneStart(text[start]) {
			start++
		}
	}
	return text[start:]
}

// Capture gathers an Output in bounded memory. It is safe for concurrent use.
type Capture struct {
	mu         sync.Mutex
	keep       int
	head, tail []byte
	total      int64
}

// NewCapture returns a Capture that holds up to maxOutput bytes whole, and more at each end.
func NewCapture(maxOutput int) *Capture {
	if maxOutput <= 0 {
		maxOutput = DefaultMaxOutput
	}
	return &Capture{keep: maxOutput/2 + margin}
}

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	room := min(c.keep-len(c.head), len(p))
	c.head = append(c.head, p[:room]...)
	rest := p[max(room, len(p)-2*c.keep):]
	if len(c.tail)+len(rest) > 4*c.keep {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)+len(rest)-2*c.keep:])]
	}
	c.tail = append(c.tail, rest...)
	return len(p), nil
}

// Output returns what has been written so far.
func (c *Capture) Output() Output {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total <= int64(2*c.keep) {
		return Output{Head: string(c.head) + string(c.tail)}
	}
	head, tail := firstLines(string(c.head), c.keep-1), lastLines(string(c.tail), c.keep-1)
	return Output{head, tail, c.total - int64(len(head)+len(tail))}
}

// wholeLines drops an unfinished last line, which could be half of a secret.
func (o Output) wholeLines() Output {
	last := &o.Head
	if o.Omitted > 0 {
		last = &o.Tail
	}
	*last = (*last)[:strings.LastIndexAny(*last, "\r\n")+1]
	return o
}
