package action

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// ResultLimit is the most characters of a result that a model is given.
const ResultLimit = 24000

// Clip returns valid UTF-8 of at most limit characters. Longer text keeps its
// start and its end, with a line between them that says how much is missing.
func Clip(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	length := utf8.RuneCountInString(text)
	if length <= limit {
		return text
	}
	const gap = "\n[... %d characters left out ...]\n"
	keep := (limit - len(fmt.Sprintf(gap, length))) / 2
	if keep <= 0 {
		return text[:offset(text, max(limit, 0))]
	}
	return text[:offset(text, keep)] + fmt.Sprintf(gap, length-2*keep) + text[offset(text, length-keep):]
}

// offset returns the byte position of the nth character.
func offset(text string, n int) int {
	for position := range text {
		if n == 0 {
			return position
		}
		n--
	}
	return len(text)
}

// Shorten returns the first width characters of text, ending in an ellipsis
// if there were more.
func Shorten(text string, width int) string {
	if offset(text, width) == len(text) {
		return text
	}
	return text[:offset(text, max(width-1, 0))] + "…"
}
