// Package redact hides secrets in text before it leaves the server.
//
// It finds values that it was told about, credentials with a recognisable
// shape, and values labelled as secrets in the common file, header and
// command-line spellings. It works in time linear in the text. It cannot find
// an unlabelled, shapeless secret, or one that a program has re-encoded.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const (
	markerStart = "[REDACTED"
	// minKnown keeps a placeholder such as "x" from shredding every text.
	minKnown = 6
)

// The kinds that a marker can name, besides the vendors of tokenShapes.
const (
	kindKnown      = "configured secret"
	kindPrivateKey = "private key"
	kindPassword   = "password"
	kindHash       = "password hash"
	kindToken      = "token"
	kindSecret     = "secret"
)

// Redactor replaces secrets with "[REDACTED: kind]". It is safe for concurrent
// use, and the zero value is ready.
type Redactor struct {
	mu    sync.RWMutex
	known []string
}

// New returns a Redactor that also hides the given values; see [Redactor.Add].
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add hides each value from now on wherever it appears: as it is, escaped for
// a URL or JSON, or in base64. Values under six bytes are ignored.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		for _, form := range spellings(strings.TrimSpace(secret)) {
			if !slices.Contains(r.known, form) {
				r.known = append(r.known, form)
			}
		}
	}
}

func spellings(secret string) []string {
	if len(secret) < minKnown {
		return nil
	}
	quoted, _ := json.Marshal(secret) // a string always encodes
	forms := []string{
		secret, url.QueryEscape(secret), url.PathEscape(secret), string(quoted[1 : len(quoted)-1]),
		// Whole groups only: the last one depends on what follows the secret.
		base64.StdEncoding.EncodeToString([]byte(secret[:len(secret)/3*3])),
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= minKeyRun && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	return forms
}

// Text returns text with every secret replaced. Redact before truncating: half
// a token has no shape.
func (r *Redactor) Text(text string) string {
	return replace(text, r.scan(text).merged())
}

// Known replaces only the values given to New and Add. It is what remains when
// an operator turns redaction off.
func (r *Redactor) Known(text string) string {
	s := &scanner{text: text}
	r.findKnown(s)
	return replace(text, s.merged())
}

// HoldsSecret reports whether Text would hide anything in text, or in what it
// says once URL escapes are undone.
func (r *Redactor) HoldsSecret(text string) bool {
	const layers = 4
	for range layers {
		if len(r.scan(text).spans) > 0 {
			return true
		}
		decoded := unescape(text)
		if decoded == text {
			return len(r.scan(strings.ReplaceAll(text, "+", " ")).spans) > 0
		}
		text = decoded
	}
	return true // nothing honest is escaped this deeply
}

// HasMarker reports whether text holds a redaction marker. Writing such text to
// a file would destroy the value that the marker stands for.
func HasMarker(text string) bool {
	return strings.Contains(text, markerStart+":")
}

// unescape undoes the valid %XX escapes; url.PathUnescape gives up at a stray %.
func unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if decoded, err := url.PathUnescape(text[i : i+3]); err == nil {
				out.WriteString(decoded)
				i += 2
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func (r *Redactor) scan(text string) *scanner {
	s := &scanner{text: text, open: len(text)}
	r.findKnown(s)
	s.findPrivateKeys()
	s.findHashes()
	s.findURLPasswords()
	s.findPgpass()
	s.findTokens()
	s.findLabelled()
	return s
}

func (r *Redactor) findKnown(s *scanner) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, secret := range r.known {
		for at := range occurrences(s.text, secret) {
			s.hideCertain(at, at+len(secret), kindKnown)
		}
	}
}

// span is a stretch of text to hide.
type span struct {
	start, end int
	kind       string
	// certain is set when the value itself gave it away, not its label.
	certain bool
}

// scanner collects the secrets of one text.
type scanner struct {
	text  string
	spans []span
	// open is the first position whose fate depends on lines that have not
	// arrived yet.
	open int
}

func (s *scanner) hide(start, end int, kind string) {
	if start < end && !strings.HasPrefix(s.text[start:], markerStart) {
		s.spans = append(s.spans, span{start: start, end: end, kind: kind})
	}
}

func (s *scanner) hideCertain(start, end int, kind string) {
	s.spans = append(s.spans, span{start: start, end: end, kind: kind, certain: true})
}

func (s *scanner) merged() []span { return merge(s.spans) }

// merge orders spans and joins those that overlap; the first found names the kind.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out []span
	for _, next := range spans {
		if n := len(out); n > 0 && next.start < out[n-1].end {
			out[n-1].end = max(out[n-1].end, next.end)
			continue
		}
		out = append(out, next)
	}
	return out
}

func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	from := 0
	for _, secret := range spans {
		out.WriteString(text[from:secret.start])
		out.WriteString(markerStart + ": ")
		out.WriteString(secret.kind)
		out.WriteByte(']')
		from = secret.end
	}
	out.WriteString(text[from:])
	return out.String()
}
