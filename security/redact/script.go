package redact

import "strings"

// Script redacts a shell command for the record. It hides what Text does, but
// a labelled value ends where the shell would end its word or start another
// command, so TOKEN=x;reboot keeps its reboot. It does not look inside single
// quotes or here-documents, which an inner shell may yet run.
func (r *Redactor) Script(script string) string {
	s := r.scan(script)
	if len(s.spans) == 0 {
		return script
	}
	live := liveSyntax(script)
	var kept []span
	for _, secret := range s.spans {
		end := secret.start
		for end < secret.end && !live[end] {
			end++
		}
		if secret.kind == kindPrivateKey && end < secret.end {
			kept = append(kept, s.keyLines(secret)...)
		}
		if secret.kind != kindKnown {
			secret.end = end
		}
		if secret.start < secret.end {
			kept = append(kept, secret)
		}
	}
	// What was uncovered may hold a secret of its own.
	return r.Text(replace(script, merge(kept)))
}

// liveSyntax marks the bytes at which a shell ends a word or starts a command.
func liveSyntax(script string) []bool {
	live := make([]bool, len(script))
	var quote byte
	var delimiter string // of the here-document that starts on the next line
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
		case c == '\\':
			i++
		case c == '`' || strings.HasPrefix(script[i:], "$("):
			live[i] = true
		case quote != 0:
		case isQuote(c):
			quote = c
		case c == '#' && (i == 0 || live[i-1]):
			i = skip(script, i, inLine) - 1
		case c == '\n' && delimiter != "":
			i, delimiter = i+documentLength(script[i+1:], delimiter), ""
		case strings.HasPrefix(script[i:], "<<"):
			live[i] = true
			start := skip(script, i+2, func(c byte) bool { return oneOf(c, "- \t'\"\\") })
			delimiter = script[start:skip(script, start, isName)]
			i = skip(script, i, func(c byte) bool { return c == '<' }) - 1
		default:
			live[i] = isSpace(c) || oneOf(c, ";|&()<>")
		}
	}
	return live
}

// documentLength returns how much of text comes before the line that ends a here-document.
func documentLength(text, delimiter string) (length int) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == delimiter {
			break
		}
		length += len(line)
	}
	return length
}
