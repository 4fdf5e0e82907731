package chat

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible spells out whatever a reader could miss or a platform would drop:
// control, bidi and zero-width characters, unusual spaces and invalid bytes.
// They become \xNN, \uNNNN or \UNNNNNNNN. Only the newline is kept, since
// some platforms show even a tab as a space.
func Visible(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case !invisible(r):
			out.WriteString(text[:size])
		case r < utf8.RuneSelf:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
		text = text[size:]
	}
	return out.String()
}

func invisible(r rune) bool {
	const brailleBlank = 0x2800
	if r == '\n' {
		return false
	}
	return !unicode.IsPrint(r) || r == brailleBlank ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
