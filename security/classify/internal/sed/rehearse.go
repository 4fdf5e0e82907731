package sed

import (
	"regexp"
	"slices"
	"strings"
)

const maxVariants = 64

// Rehearse returns every line that the commands could make from a line of
// input or add, whichever addresses match. It reports false for scripts that
// do more than replace, add and delete within single lines.
func Rehearse(commands []Command, extended bool, lines []string) ([]string, bool) {
	var made []string
	patterns := make([]*regexp.Regexp, len(commands))
	for i, c := range commands {
		switch {
		case strings.IndexByte("aic", c.Name) >= 0:
			made = append(made, Unescape(c.Text))
		case c.Name == 's' && c.Pattern != "" && strings.Trim(c.Flags, "gpiI \t") == "":
			pattern, err := regexp.Compile(goPattern(c, extended))
			if err != nil {
				return nil, false
			}
			pattern.Longest()
			patterns[i] = pattern
		case strings.IndexByte("{}#dpq", c.Name) < 0:
			return nil, false
		}
		if hasCodes(c.Text) {
			return nil, false
		}
	}
	for _, line := range lines {
		variants := []string{line}
		for i, pattern := range patterns {
			if pattern == nil {
				continue
			}
			for _, variant := range variants {
				if replaced := replace(pattern, commands[i], variant); !slices.Contains(variants, replaced) {
					variants = append(variants, replaced)
				}
			}
			if len(variants) > maxVariants || len(variants[len(variants)-1]) > 1<<16 {
				return nil, false
			}
		}
		made = append(made, variants[1:]...)
	}
	return made, true
}

// hasCodes finds the escapes that give characters by number or change case.
func hasCodes(text string) bool {
	for i := 0; i+1 < len(text); i++ {
		if text[i] == '\\' {
			if i++; strings.IndexByte("xdocLUlu", text[i]) >= 0 {
				return true
			}
		}
	}
	return false
}

// Unescape turns a replacement or added text into what it writes, with nothing
// in place of what it copies from the match.
func Unescape(text string) string { return expand(text, "", nil) }

func replace(pattern *regexp.Regexp, c Command, line string) string {
	limit := 1
	if strings.Contains(c.Flags, "g") {
		limit = -1
	}
	var b strings.Builder
	last := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(line, limit) {
		b.WriteString(line[last:match[0]] + expand(c.Text, line, match))
		if last = match[1]; b.Len() > 1<<16 {
			break
		}
	}
	return b.String() + line[last:]
}

func expand(text, line string, match []int) string {
	var b strings.Builder
	group := func(n int) {
		if 2*n < len(match) && match[2*n] >= 0 {
			b.WriteString(line[match[2*n]:match[2*n+1]])
		}
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '&':
			group(0)
		case c != '\\' || i+1 == len(text):
			b.WriteByte(c)
		case text[i+1] >= '0' && text[i+1] <= '9':
			i++
			group(int(text[i] - '0'))
		case text[i+1] == 'n' || text[i+1] == 't' || text[i+1] == 'r':
			i++
			b.WriteByte("\n\t\r"[strings.IndexByte("ntr", text[i])])
		default:
			i++
			b.WriteByte(text[i])
		}
	}
	return b.String()
}

// goPattern rewrites a POSIX pattern in Go's syntax.
func goPattern(c Command, extended bool) string {
	var b strings.Builder
	if strings.ContainsAny(c.Flags, "iI") {
		b.WriteString("(?i)")
	}
	const swapped = "(){}|+?"
	for i := 0; i < len(c.Pattern); i++ {
		switch ch := c.Pattern[i]; {
		case ch == '\\' && i+1 < len(c.Pattern):
			i++
			if next := c.Pattern[i]; next == '<' || next == '>' {
				b.WriteString(`\b`)
			} else if !extended && strings.IndexByte(swapped, next) >= 0 {
				b.WriteByte(next)
			} else {
				b.WriteString(c.Pattern[i-1 : i+1])
			}
		case !extended && strings.IndexByte(swapped, ch) >= 0:
			b.WriteString(`\` + string(ch))
		default:
			b.WriteByte(ch)
		}
	}
	return b.String()
}
