package redact

import "strings"

// hideValue hides a labelled value unless it is a placeholder, and returns its end.
func (s *scanner) hideValue(start, end int, kind string) int {
	if start < end && !isPlaceholder(s.text[start:end]) {
		s.hide(start, end, kind)
	}
	return end
}

func (s *scanner) opensQuote(i int) bool {
	return isQuote(s.at(i)) || s.at(i) == '\\' && isQuote(s.at(i+1))
}

// quotedValue hides what is between the quote at i and its partner. The quotes
// may be escaped, as in JSON within JSON.
func (s *scanner) quotedValue(i int, kind string) int {
	if s.at(i) == '\\' {
		end := i + 2
		for inLine(s.at(end)) && (s.at(end) != '\\' || s.at(end+1) != s.at(i+1) || s.at(end-1) == '\\') {
			end++
		}
		return s.hideValue(i+2, end, kind)
	}
	if s.at(i+1) == s.at(i) && s.at(i+2) == s.at(i) { // TOML and Python triple quotes
		i += 2
	}
	return s.hideValue(i+1, s.closingQuote(i+1, s.at(i)), kind)
}

// closingQuote returns the position of the quote, or else of the line's end.
func (s *scanner) closingQuote(i int, quote byte) int {
	for ; inLine(s.at(i)); i++ {
		switch c := s.at(i); {
		case c == '\\' && inLine(s.at(i+1)), c == '\'' && c == quote && s.at(i+1) == c && inLine(s.at(i+2)):
			i++
		case c == quote:
			return i
		}
	}
	return min(i, len(s.text))
}

// bareEnd returns the end of an unquoted value inside a line, without the
// punctuation or further fields that follow it.
func (s *scanner) bareEnd(start int) int {
	end := start
	for ; inWord(s.at(end)); end++ {
		c := s.at(end)
		if isQuote(c) && !isAlnum(s.at(end+1)) || c == '\\' && oneOf(s.at(end+1), `n"`) {
			break
		}
		if oneOf(c, "&;,") {
			if field := skip(s.text, end+1, isToken); field > end+2 && s.at(field) == '=' {
				break
			}
		}
	}
	value := s.text[min(start, len(s.text)):min(end, len(s.text))]
	if strings.HasPrefix(value, "${") {
		return start + len(strings.TrimRight(value, ",;)"))
	}
	return start + len(strings.TrimRight(value, ",;)]}"))
}

// argument hides the shell word at i, unless it is another option or an operator.
func (s *scanner) argument(i int, kind string) int {
	if s.opensQuote(i) {
		return s.quotedValue(i, kind)
	}
	if oneOf(s.at(i), `-|&;<>\`) {
		return 0
	}
	return s.hideValue(i, s.bareEnd(i), kind)
}

// restOfLine hides up to the end of the line or a comment.
func (s *scanner) restOfLine(start int, kind string) int {
	end := start
	for inLine(s.at(end)) && (s.at(end) != '#' || !isBlank(s.at(end-1))) {
		end++
	}
	return max(start, s.hideValue(start, skipBack(s.text, end, isBlank), kind))
}

// isPassphrase tells NAME=several plain words from NAME=value command -options.
func (s *scanner) isPassphrase(start int) bool {
	first := skip(s.text, start, isLetter)
	if first == start || !isBlank(s.at(first)) {
		return false
	}
	return isBreak(s.at(skip(s.text, first, func(c byte) bool { return isAlnum(c) || isBlank(c) || c == '!' })))
}

// blockValue hides the indented lines of a YAML block whose indicator is at i.
func (s *scanner) blockValue(n name, i int) int {
	lineStart := skipBack(s.text, n.start, inLine)
	depth := skip(s.text, lineStart, func(c byte) bool { return isBlank(c) || c == '-' }) - lineStart
	start, end := 0, skip(s.text, i, inLine)
	for {
		content := s.skipSpace(n, end)
		if content == len(s.text) || content-skipBack(s.text, content, isBlank) <= depth {
			break
		}
		if start == 0 {
			start = content
		}
		end = skip(s.text, content, inLine)
	}
	if start > 0 {
		s.hide(start, end, n.kind)
	}
	return end
}

// opensLine reports whether only indentation, a list or comment sign, "export"
// or grep's line number stands before position i.
func (s *scanner) opensLine(i int) bool {
	i = skipBack(s.text, i, func(c byte) bool { return isBlank(c) || oneOf(c, "-+#>") })
	if strings.HasSuffix(s.text[:i], "export") {
		i = skipBack(s.text, i-len("export"), isBlank)
	}
	if s.at(i-1) == ':' && isDigit(s.at(i-2)) {
		i = skipBack(s.text, i-1, isDigit)
		return isBreak(s.at(i-1)) || s.at(i-1) == ':' && isLetter(s.at(i-2))
	}
	return isBreak(s.at(i - 1))
}
