package redact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	// streamBuffer is all the input that Copy holds.
	streamBuffer = 1 << 20
	// streamOverlap is kept back when a line is longer than the buffer.
	streamOverlap = 4 * maxKey
)

// Copy redacts src into dst in bounded memory. It writes each line as it
// arrives, unless the line may be part of a secret that spans several.
func (r *Redactor) Copy(dst io.Writer, src io.Reader) error {
	buffer := make([]byte, 0, streamBuffer)
	overflow := false // inside a secret longer than the buffer
	for {
		n, readErr := src.Read(buffer[len(buffer):cap(buffer)])
		fresh := buffer[len(buffer) : len(buffer)+n]
		if overflow {
			lineEnd := bytes.IndexByte(fresh, '\n')
			if overflow = lineEnd < 0; overflow {
				lineEnd = n
			}
			n = copy(fresh, fresh[lineEnd:])
		}
		buffer = buffer[:len(buffer)+n]

		var out string
		var used int
		switch {
		case readErr != nil:
			out = r.Text(string(buffer))
		case len(buffer) == cap(buffer):
			out, used = r.settledLines(buffer)
			if used < streamOverlap {
				out, used = r.mostOf(string(buffer))
				overflow = used == len(buffer)
			}
		case bytes.IndexByte(fresh[:n], '\n') >= 0:
			out, used = r.settledLines(buffer)
		}
		if out != "" {
			if _, err := io.WriteString(dst, out); err != nil {
				return fmt.Errorf("write redacted text: %w", err)
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return fmt.Errorf("read text to redact: %w", readErr)
		}
		if used > 0 {
			buffer = buffer[:copy(buffer, buffer[used:])]
		}
	}
}

// settledLines redacts the leading lines that no later input can affect, and
// says how many bytes they took.
func (r *Redactor) settledLines(buffer []byte) (string, int) {
	text := string(buffer[:bytes.LastIndexByte(buffer, '\n')+1])
	s := r.scan(text)
	lineStart := func(i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }
	cut := lineStart(min(s.open, s.keyBefore(len(text))))
	for cut > 1 && text[cut-2] == '\\' { // a continued command line
		cut = lineStart(cut - 1)
	}
	spans := s.merged()
	for len(spans) > 0 && spans[len(spans)-1].end >= cut {
		// A value's label may be on the line before it.
		if last := spans[len(spans)-1]; last.start < cut || last.start < cut+maxKeyGap && cut < len(text) {
			cut = lineStart(max(0, lineStart(last.start)-1))
		}
		spans = spans[:len(spans)-1]
	}
	return replace(text[:cut], spans), cut
}

// mostOf redacts the start of a text that has no good place to cut.
func (r *Redactor) mostOf(text string) (string, int) {
	cut := len(text) - streamOverlap
	if space := strings.LastIndexAny(text[cut-maxKey:cut], " \n"); space >= 0 {
		cut += space + 1 - maxKey
	}
	spans := r.scan(text).merged()
	kept := 0
	for ; kept < len(spans) && spans[kept].start < cut+maxKeyGap; kept++ {
		cut = max(cut, spans[kept].end)
	}
	return replace(text[:cut], spans[:kept]), cut
}
