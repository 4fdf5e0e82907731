package redact

import (
	"iter"
	"strings"
)

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isToken(c byte) bool  { return isAlnum(c) || c == '_' || c == '-' }
func isName(c byte) bool   { return isToken(c) || c == '.' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' }
func isBreak(c byte) bool  { return c == '\n' || c == '\r' || c == 0 }
func isSpace(c byte) bool  { return isBlank(c) || isBreak(c) }
func inLine(c byte) bool   { return !isBreak(c) }
func inWord(c byte) bool   { return !isSpace(c) }

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// at returns the byte at i. Both ends of the text read as line breaks.
func (s *scanner) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return '\n'
	}
	return s.text[i]
}

// skip returns the first position from i whose byte does not match.
func skip(text string, i int, match func(byte) bool) int {
	for i < len(text) && match(text[i]) {
		i++
	}
	return i
}

// skipBack returns the start of the run of matching bytes that ends at i.
func skipBack(text string, i int, match func(byte) bool) int {
	for i > 0 && match(text[i-1]) {
		i--
	}
	return i
}

func all(text string, match func(byte) bool) bool { return skip(text, 0, match) == len(text) }

func holds(text string, match func(byte) bool) bool {
	return !all(text, func(c byte) bool { return !match(c) })
}

// upTo cuts the text n bytes after i, to bound a look ahead.
func (s *scanner) upTo(i, n int) string { return s.text[:min(len(s.text), i+n)] }

// occurrences yields the positions of needle, without overlaps.
func occurrences(text, needle string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; from += len(needle) {
			i := strings.Index(text[from:], needle)
			if from += i; i < 0 || !yield(from) {
				return
			}
		}
	}
}
