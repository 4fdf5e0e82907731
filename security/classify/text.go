package classify

import (
	"slices"
	"strconv"
	"strings"
)

// listed reports whether word is one of a list of words set apart by spaces.
func listed(list, word string) bool {
	if word == "" {
		return false
	}
	for from := 0; ; {
		i := strings.Index(list[from:], word)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.ContainsAny(word, " \t\n")
		}
		from = start + 1
	}
}

func anyListed(list string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return listed(list, word) })
}

func allListed(list string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !listed(list, word) })
}

// mentions reports whether text contains any word of the list.
func mentions(text, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}

// begins reports whether text starts with any word of the list.
func begins(text, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if strings.HasPrefix(text, word) {
			return true
		}
	}
	return false
}

// at returns a word by position, or "" past the end.
func at(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

// after returns the words from a position on, or none past the end.
func after(words []string, i int) []string { return words[min(i, len(words)):] }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

func isNumber(text string) bool {
	text = strings.TrimSuffix(text, guessed)
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// isName accepts the names of users, remotes and the like: no path, address,
// option or pattern.
func isName(text string) bool {
	for i := range len(text) {
		if c := text[i]; !isLetter(c) && !isDigit(c) && c != '_' && (i == 0 || c != '-' && c != '.') {
			return false
		}
	}
	return text != ""
}

// namesCredential reports whether a variable's or setting's name says that its
// value is secret.
func namesCredential(name string) bool {
	name = strings.ToLower(name)
	return mentions(name, "password passwd passphrase requirepass masterauth _pass secret token credential api_key apikey api-key _key private_key privatekey database_url _dsn _pwd")
}

// unbackslash resolves C escapes. It reports false if it meets one that it
// cannot resolve.
func unbackslash(text string) (string, bool) {
	var b strings.Builder
	exact := true
	for text != "" {
		if text[0] != '\\' {
			b.WriteByte(text[0])
			text = text[1:]
			continue
		}
		r, _, rest, err := strconv.UnquoteChar(text, 0)
		if err != nil || isControl(r) || r > 0x7f {
			r, rest, exact = '\\', text[1:], false
		}
		exact = exact && !isDigit(text[min(1, len(text)-1)]) // echo and printf count octal digits differently
		b.WriteRune(r)
		text = rest
	}
	return b.String(), exact
}

// shown makes a word fit for a sentence.
func shown(word string) string {
	word = strings.NewReplacer(unknown, "…", foreignText, "", guessed, "").Replace(word)
	if len(word) > 120 {
		return strings.ToValidUTF8(word[:120], "") + "…"
	}
	return word
}
