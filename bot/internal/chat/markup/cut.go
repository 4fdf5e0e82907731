package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns the start of text that fits the width. It ends after a line or
// a word if that costs less than half, and not inside an emoji or an accent.
func (l Layout) Head(text string, width int) string {
	end := len(text)
	for i, r := range text {
		if width -= l.Width(r); width < 0 {
			end = i
			break
		}
	}
	if end == len(text) {
		return text
	}
	for _, separator := range []string{"\n", " "} {
		if i := strings.LastIndex(text[:end], separator); i >= end/2 {
			return text[:i+1]
		}
	}
	for i := end; i > end/2; i-- {
		if isBoundary(text, i) {
			return text[:i]
		}
	}
	return text[:end]
}

// tail is Head for the end of text.
func (l Layout) tail(text string, width int) string {
	start := len(text)
	for start > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		if width -= l.Width(r); width < 0 {
			break
		}
		start -= size
	}
	if i := strings.IndexByte(text[start:], '\n'); i >= 0 && i < (len(text)-start)/2 {
		return text[start+i+1:]
	}
	for start < len(text) && !isBoundary(text, start) {
		start++
	}
	return text[start:]
}

// isBoundary reports whether a cut before byte i leaves what a reader sees as
// one character whole.
func isBoundary(text string, i int) bool {
	const joiner = '\u200d'
	if !utf8.RuneStart(text[i]) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	if isFlagHalf(after) {
		const bytesPerFlag = 8
		return (i-len(strings.TrimRightFunc(text[:i], isFlagHalf)))%bytesPerFlag == 0
	}
	skinTone := after >= 0x1f3fb && after <= 0x1f3ff
	return before != joiner && !skinTone && !unicode.In(after, unicode.M, unicode.Cf)
}

func isFlagHalf(r rune) bool { return unicode.Is(unicode.Regional_Indicator, r) }
