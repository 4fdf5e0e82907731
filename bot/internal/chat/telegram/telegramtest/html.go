package telegramtest

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// ParseHTML returns the text of a message in Telegram's HTML, or the reason
// for which Telegram would refuse it.
func ParseHTML(source string) (string, error) {
	known := strings.Fields("b strong i em u ins s strike del a code pre blockquote span tg-spoiler tg-emoji tg-time")
	entity := regexp.MustCompile(`&(lt|gt|amp|quot|#[0-9]+|#x[0-9a-fA-F]+);`)
	var text strings.Builder
	var open []string
	for rest := source; ; {
		plain, after, found := strings.Cut(rest, "<")
		text.WriteString(entity.ReplaceAllStringFunc(plain, html.UnescapeString))
		if !found {
			break
		}
		offset := len(source) - len(after) - 1
		tag, after, closed := strings.Cut(after, ">")
		name, _, _ := strings.Cut(tag, " ")
		switch name, ends := strings.CutPrefix(name, "/"); {
		case !closed:
			return "", fmt.Errorf("Unclosed start tag at byte offset %d", offset)
		case ends && (len(open) == 0 || open[len(open)-1] != name):
			return "", fmt.Errorf("Unmatched end tag at byte offset %d", offset)
		case ends:
			open = open[:len(open)-1]
		case !slices.Contains(known, name):
			return "", fmt.Errorf("Unsupported start tag %q at byte offset %d", name, offset)
		default:
			open = append(open, name)
		}
		rest = after
	}
	if len(open) > 0 {
		return "", fmt.Errorf("Can't find end tag corresponding to start tag %q", open[len(open)-1])
	}
	return text.String(), nil
}

// asShown loses the characters that Telegram loses.
func asShown(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\r', r >= 0x2028 && r <= 0x202e:
			return -1
		case r != '\n' && unicode.IsControl(r):
			return ' '
		}
		return r
	}, text))
}
