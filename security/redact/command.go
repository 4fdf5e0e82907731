package redact

import "strings"

// Command redacts a shell command that a person is about to approve. Seeing what
// will run matters more there than hiding a secret, so it hides less than Text.
// Each marker stands for one run of plain characters inside one literal word:
// never a space, a quote, an operator or an expansion, and never a word that
// could be the program or a path.
func (r *Redactor) Command(command string) string {
	s := r.scan(command)
	rest := replace(command, merge(append([]span(nil), s.spans...)))
	// A value that the command expands or evaluates later may itself be a command.
	reused := strings.ContainsAny(rest, "$`") || strings.Contains(rest, "eval")
	var kept []span
	for _, secret := range s.spans {
		if secret.kind == kindPrivateKey && strings.Contains(command[secret.start:secret.end], "-----") {
			kept = append(kept, s.keyLines(secret)...)
			continue
		}
		plain := isInert
		if secret.kind == kindHash && s.at(secret.start-1) == '\'' {
			plain = func(c byte) bool { return isInert(c) || c == '$' }
		}
		secret.end = skip(command[:secret.end], secret.start, plain)
		if secret.start < secret.end && (secret.kind == kindKnown || s.isData(secret) && (secret.certain || !reused)) {
			kept = append(kept, secret)
		}
	}
	return replace(command, merge(kept))
}

// isInert accepts the bytes that no shell gives a meaning to inside a word.
func isInert(c byte) bool { return isAlnum(c) || oneOf(c, "_-+/=.,:@%^!#") }

// isData reports whether the span cannot be a program's name or a path.
func (s *scanner) isData(secret span) bool {
	value := s.text[secret.start:secret.end]
	if oneOf(value[0], "/.-#") || strings.Contains(value, "..") {
		return false
	}
	start := skipBack(s.text, secret.start, isQuote)
	previous := skipBack(s.text, start, isBlank)
	switch {
	case isBreak(s.at(previous-1)) || oneOf(s.at(previous-1), ";|&(){`<>"):
		return false
	case previous == start || secret.certain: // joined to its label
		return true
	case len(value) >= 8 && holds(value, isUpper) && holds(value, isDigit) && !strings.Contains(value, "/"):
		return true
	}
	// A word of its own that could be a name is data only after an option that
	// is not itself the argument of another.
	option := skipBack(s.text, previous, inWord)
	earlier := skipBack(s.text, skipBack(s.text, option, isBlank), inWord)
	return s.at(option) == '-' && all(s.text[option:previous], isToken) && earlier < option &&
		s.at(skip(s.text, earlier, isQuote)) != '-' && !strings.Contains(value, "/")
}

// keyLines returns the lines of a key that are plainly random.
func (s *scanner) keyLines(key span) []span {
	var lines []span
	for i := key.start; i < key.end; i++ {
		end := skip(s.text[:key.end], i, isBase64)
		line := s.text[i:end]
		if len(line) >= minKeyRun && holds(line, isUpper) && holds(line, isLower) && strings.Count(line, "/") <= len(line)/8 {
			lines = append(lines, span{start: i, end: end, kind: kindPrivateKey})
		}
		i = end
	}
	return lines
}
