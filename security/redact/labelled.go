package redact

import "strings"

// name is one run of name characters in the text.
type name struct {
	label
	start, end int
}

// findLabelled hides values that a name, header or option marks as secret.
func (s *scanner) findLabelled() {
	var client string // the last program on this line that takes a password in a short option
	for i := 0; i < len(s.text); {
		c := s.text[i]
		if !isName(c) {
			if c == '\n' && s.at(i-1) != '\\' || c == '|' || c == ';' {
				client = ""
			}
			i++
			continue
		}
		start, end := i, skip(s.text, i, isName)
		i = end
		if s.at(start-1) == '\\' && c == 'n' {
			start++
		}
		word := s.text[start:end]
		switch {
		case c == '-' && client != "":
			if next := s.clientOption(client, start, end); next > 0 {
				i, client = next, ""
				continue
			}
		case word == "REDACTED" && s.at(start-1) == '[': // a marker's kind labels nothing
			i = skip(s.upTo(end, 24), end, func(c byte) bool { return isLetter(c) || c == ':' || c == ' ' })
			continue
		case len(word) < 3:
			continue
		case isBlank(s.at(end)) && passwordOption(word) != "":
			client = word
			continue
		}
		i = max(end, s.afterName(start, end))
	}
}

// afterName hides the value that the name labels, if any. It returns where to
// look next, or 0.
func (s *scanner) afterName(start, end int) int {
	word := s.text[start:end]
	if next := s.afterKeyword(start, end); next > 0 {
		return next
	}
	if next := s.byPosition(start, end); next > 0 {
		return next
	}
	if !mayLabel(word) {
		return 0
	}
	n := name{label: readLabel(word), start: start, end: end}
	if n.kind == "" {
		return 0
	}
	i := end
	if s.at(i) == '\\' && isQuote(s.at(i+1)) {
		i++
	}
	quoted := isQuote(s.at(i))
	if quoted {
		i++
	}
	if s.at(i) == ']' {
		i++
	}
	i = skip(s.text, i, isBlank)
	switch c, next := s.at(i), s.at(i+1); {
	case c == '=' && next == '>', (c == ':' || c == '?') && next == '=':
		return s.assigned(n, i+2)
	case c == '=' && next == '=', c == ':' && next == ':':
		return 0
	case c == '=':
		return s.assigned(n, i+1)
	case c == ':':
		return s.afterColon(n, i+1, quoted)
	case c == '>' && (s.at(start-1) == '<' || quoted && s.isNameField(n)):
		if stop := skip(s.text, i+1, func(c byte) bool { return inLine(c) && c != '<' }); s.at(stop) == '<' && s.at(stop+1) == '/' {
			return s.hideValue(i+1, stop, n.kind)
		}
		return 0
	case c == ',' && quoted && (s.at(start-2) == '(' || s.at(start-3) == '(' || word[0] == '-'):
		if value := s.skipSpace(n, i+1); isQuote(s.at(value)) && s.at(value+1) != '-' {
			return s.quotedValue(value, n.kind)
		}
		return 0
	}
	if next := s.pairedValue(n, i); next > 0 {
		return next
	}
	if isBlank(s.at(end)) {
		return s.afterBlank(n, i)
	}
	return 0
}

// mayLabel cheaply rules out most words: each secret word holds one of these
// pairs of letters.
func mayLabel(word string) bool {
	for i := 1; i < len(word); i++ {
		switch a, b := word[i-1]|0x20, word[i]|0x20; {
		case a == 'k' && b == 'e', a == 's' && (b == 's' || b == 'k'), a == 'p' && b == 'w',
			a == 'c' && b == 'r', a == 'l' && b == 't', a == 'o' && b == 'k', a == 'r' && b == 'a':
			return true
		}
	}
	return false
}

// assigned handles name=value; i is just past the sign.
func (s *scanner) assigned(n name, i int) int {
	spaced := isBlank(s.at(n.end)) || isQuote(s.at(n.end)) || s.at(n.end) == ']'
	value := skip(s.text, i, isBlank)
	before := s.at(n.start - 1)
	switch {
	case isQuote(before) && !spaced && s.at(i) == before: // "NAME="
		return 0
	case s.opensQuote(value):
		return s.quotedValue(value, n.kind)
	case value > i && !spaced: // NAME= command
		return 0
	case before == 0:
		return s.hideValue(value, skip(s.text, value, inLine), n.kind)
	case before == '?' || before == '&':
		return s.hideValue(value, skip(s.text, value, func(c byte) bool { return inWord(c) && !oneOf(c, `&"'<`) }), n.kind)
	case before == ';':
		return s.hideValue(value, skip(s.text, value, func(c byte) bool { return inLine(c) && !oneOf(c, `;"`) }), n.kind)
	case s.opensLine(n.start):
		if spaced || s.isPassphrase(value) {
			return s.restOfLine(value, n.kind)
		}
		if !holds(s.text[n.start:n.end], isLower) {
			return s.hideValue(value, skip(s.text, value, inWord), n.kind)
		}
	case isQuote(before) && !holds(s.text[n.start:n.end], isLower):
		return s.hideValue(value, s.closingQuote(value, before), n.kind)
	}
	return s.hideValue(value, s.bareEnd(value), n.kind)
}

// afterColon handles YAML, JSON and headers, and leaves prose such as
// "invalid token: expired" alone; i is just past the colon.
func (s *scanner) afterColon(n name, i int, quotedName bool) int {
	value := skip(s.text, i, isBlank)
	word := s.text[n.start:n.end]
	switch {
	case !quotedName && (s.at(n.start-1) == '/' || word == "passwd" || word == "PASS"):
		return 0
	case s.opensQuote(value) && (quotedName || value > i || oneOf(s.at(n.start-1), "{,")):
		return s.quotedValue(value, n.kind)
	case oneOf(s.at(value), "{["):
		return 0
	case oneOf(s.at(value), "|>") && isBreak(s.at(skip(s.text, value+1, func(c byte) bool { return c == '-' || c == '+' }))):
		return s.blockValue(n, value)
	case s.explains(n, value):
		return 0
	case !quotedName && value > i && s.opensLine(n.start):
		return s.restOfLine(value, n.kind)
	case value == i && s.at(n.start-1) == ':':
		return 0
	}
	end := s.bareEnd(value)
	prose := all(s.text[value:end], isLetter) && !quotedName &&
		(isBlank(s.at(end)) && isLetter(s.at(end+1)) && value > i || n.kind != kindPassword && !n.compound)
	if prose || s.at(end-1) == ':' {
		return end
	}
	return s.hideValue(value, end, n.kind)
}

// explains recognises a comment such as "# password: the password to use".
func (s *scanner) explains(n name, value int) bool {
	if s.at(skipBack(s.text, n.start, isBlank)-1) != '#' || !hasAnyPrefix(s.text[value:], "the ", "The ", "your ", "Your ") {
		return false
	}
	return strings.Contains(s.ahead(value), n.kind)
}

// afterBlank handles "--password value" and directives such as "requirepass value".
func (s *scanner) afterBlank(n name, value int) int {
	word := s.text[n.start:n.end]
	if word[0] == '-' {
		if strings.HasPrefix(word, "--no-") || strings.HasPrefix(word, "--ask-") || !isSpace(s.at(n.start-1)) {
			return 0
		}
		return s.argument(value, n.kind)
	}
	variable := n.compound && !holds(word, isLower)
	if s.opensQuote(value) {
		// BIND ends its secret with a semicolon; Kubernetes goes on with "not found".
		directive := s.opensLine(n.start) && (n.compound || n.kind == kindPassword || s.at(s.closingQuote(value+1, s.at(value))+1) == ';')
		if variable || directive || strings.EqualFold(word, "password") || strings.HasSuffix(s.text[:n.start], "set $") {
			return s.quotedValue(value, n.kind)
		}
		return 0
	}
	end := s.bareEnd(value)
	if !isBreak(s.at(skip(s.text, end, func(c byte) bool { return isBlank(c) || c == ';' }))) {
		return 0
	}
	plain := all(s.text[value:end], func(c byte) bool { return isLetter(c) || c == '.' })
	directive := s.opensLine(n.start) && word != "passwd" && word != "PASS" && (n.compound || n.kind == kindPassword && isLower(word[0]) || !plain)
	netrc := word == "password" && strings.Contains(s.text[max(0, n.start-maxName):n.start], " login ")
	if directive || netrc || variable && !plain {
		return s.hideValue(value, end, n.kind)
	}
	return 0
}

// isNameField reports whether the name is the value of a field called name or key.
func (s *scanner) isNameField(n name) bool {
	before := strings.TrimRight(s.text[max(0, n.start-16):n.start], `"' :=`)
	return strings.HasSuffix(before, "name") || strings.HasSuffix(before, "Name") || strings.HasSuffix(before, "key")
}

// pairedValue handles a name that is itself a value, with the secret in the
// next field: Kubernetes env lists, and key="..." value="..." in XML.
func (s *scanner) pairedValue(n name, i int) int {
	if !s.isNameField(n) {
		return 0
	}
	if s.at(i) == ',' {
		i++
	}
	if i = s.skipSpace(n, i); s.at(i) == '"' {
		i++
	}
	end := skip(s.text, i, isLetter)
	if !strings.EqualFold(s.text[i:end], "value") {
		return 0
	}
	value := skip(s.upTo(end, 2), end, func(c byte) bool { return c == '"' || c == ':' || c == '=' })
	if s.at(end) == '=' {
		value = end + 1
	}
	if value = skip(s.text, value, isBlank); s.opensQuote(value) {
		return s.quotedValue(value, n.kind)
	}
	return s.restOfLine(value, n.kind)
}

// skipSpace crosses lines, and notes when the text ends before the value.
func (s *scanner) skipSpace(n name, i int) int {
	if i = skip(s.text, i, isSpace); i == len(s.text) {
		s.open = min(s.open, n.start)
	}
	return i
}
