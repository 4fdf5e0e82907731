package classify

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// braces expands the brace lists of a flattened word.
func (j *judge) braces(w *syntax.Word, flat string) []string {
	if !strings.Contains(flat, "{") {
		return []string{flat}
	}
	var words []string
	if !j.overBudget() {
		words = expandBraces(flat, maxWords)
		j.steps += len(words) * (1 + len(flat)/64)
	}
	if words == nil {
		j.dynamic("A brace list this long or this odd")
		return []string{unknown}
	}
	if len(words) > 1 && j.facts.POSIX {
		j.dynamic("Whether that shell expands braces")
	}
	if len(words) > 1 && joinsVariableName(w) {
		j.dynamic("A variable's name next to a brace list")
	}
	return words
}

// joinsVariableName finds $a{b,c}, which bash reads as $ab $ac.
func joinsVariableName(w *syntax.Word) bool {
	for i, part := range w.Parts[:len(w.Parts)-1] {
		if _, ok := part.(*syntax.ParamExp); ok {
			if next, ok := w.Parts[i+1].(*syntax.Lit); ok && strings.IndexAny(next.Value, "{,}") == 0 {
				return true
			}
		}
	}
	return false
}

// expandBraces returns nil when the word gives more than limit words, or has a
// shape on which shells differ.
func expandBraces(word string, limit int) []string {
	for open := 0; open < len(word); open++ {
		if word[open] == '\\' {
			open++
			continue
		}
		if word[open] != '{' {
			continue
		}
		choices, end := braceChoices(word, open)
		if choices == nil {
			if end > 0 && strings.Contains(word[end:], ",") && strings.Count(word[end:], "}") > strings.Count(word[end:], "{")+1 {
				return nil // bash reads {a},b} as a list
			}
			continue
		}
		if len(word) > 4096 || limit < len(choices) {
			return nil
		}
		var words []string
		for i, choice := range choices {
			more := expandBraces(word[:open]+choice+word[end+1:], limit-len(words)-(len(choices)-i-1))
			if more == nil {
				return nil
			}
			words = append(words, more...)
		}
		if len(words) == 0 {
			return nil
		}
		return words
	}
	return []string{word}
}

// braceChoices returns the members of the list that opens at word[open], if it
// is one, and the index of its closing brace.
func braceChoices(word string, open int) (choices []string, end int) {
	depth, start := 0, open+1
	for i := start; i < len(word); i++ {
		switch c := word[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			choices, start = append(choices, word[start:i]), i+1
		case c == '}' && choices != nil:
			return append(choices, word[start:i]), i
		case c == '}':
			return sequence(word[start:i]), i
		}
	}
	return nil, 0
}

// sequence expands 1..5, 01..10..3 or a..e. It returns nil for other text, and
// an empty list for a sequence that it cannot follow.
func sequence(text string) []string {
	bounds := strings.Split(text, "..")
	if len(bounds) < 2 || len(bounds) > 3 {
		return nil
	}
	from, errFrom := strconv.ParseInt(bounds[0], 10, 32)
	to, errTo := strconv.ParseInt(bounds[1], 10, 32)
	step, errStep := int64(1), error(nil)
	if len(bounds) == 3 {
		step, errStep = strconv.ParseInt(bounds[2], 10, 32)
	}
	format := "%d"
	switch {
	case errStep != nil || step <= 0:
		return []string{}
	case errFrom == nil && errTo == nil:
		if len(bounds[0]) > 1 && bounds[0][0] == '0' || len(bounds[1]) > 1 && bounds[1][0] == '0' {
			format = fmt.Sprintf("%%0%dd", max(len(bounds[0]), len(bounds[1])))
		}
	case len(bounds[0]) == 1 && len(bounds[1]) == 1 && isLetter(bounds[0][0]) && isLetter(bounds[1][0]) && bounds[0][0]&0x20 == bounds[1][0]&0x20:
		from, to, format = int64(bounds[0][0]), int64(bounds[1][0]), "%c"
	case bounds[0] == "" || bounds[1] == "":
		return nil
	default:
		return []string{}
	}
	if to < from {
		step = -step
	}
	members := []string{}
	for i := range min((to-from)/step, maxWords) + 1 {
		members = append(members, fmt.Sprintf(format, from+i*step))
	}
	return members
}

// glob expands a flattened word against the file system. A pattern without a
// match stays as it is, as in the shell.
func (j *judge) glob(word string, st state) []string {
	text := unescape(word)
	if !hasWildcard(word) || strings.Contains(word, unknown) {
		return []string{text}
	}
	pattern := strings.ReplaceAll(word, "[!", "[^")
	if _, err := path.Match(pattern, ""); err != nil || strings.Contains(word, "[:") || strings.Contains(word, "[=") || strings.Contains(word, "[.") {
		j.askWhy(ReasonDynamic, "Pipe cannot tell what the pattern "+text+" matches.")
	}
	for _, w := range j.effects().Writes {
		if wouldMatch(absolute(st.dir, pattern), w.Path) && !j.exists(w.Path) {
			j.askWhy(ReasonDynamic, "The pattern "+text+" would match a file that the command makes first.")
		}
	}
	matches := j.matching(pattern, st.dir)
	if len(matches) == 0 {
		matches = []string{text}
	}
	if j.globbed == nil {
		j.globbed = map[string]bool{}
	}
	for _, match := range matches {
		j.globbed[match] = true
	}
	return matches
}

// wouldMatch reports whether the file is, or lies on the way to, a match.
func wouldMatch(pattern, file string) bool {
	for pattern = path.Clean(pattern); pattern != "/" && pattern != "."; pattern = path.Dir(pattern) {
		if ok, _ := path.Match(path.Base(pattern), path.Base(file)); ok && hasWildcard(pattern) {
			return true
		}
	}
	return false
}

func hasWildcard(word string) bool {
	for i := 0; i < len(word); i++ {
		switch word[i] {
		case '\\':
			i++
		case '*', '?':
			return true
		case '[':
			if i+2 < len(word) && strings.Contains(word[i+2:], "]") {
				return true
			}
		}
	}
	return false
}

const maxMatches = 10_000

func (j *judge) matching(pattern, dir string) []string {
	if j.facts.Files == nil {
		return nil
	}
	found := []string{""}
	for i, part := range strings.Split(pattern, "/") {
		var next []string
		for _, prefix := range found {
			if i > 0 {
				prefix += "/"
			}
			if !hasWildcard(part) {
				next = append(next, prefix+unescape(part))
				continue
			}
			for _, entry := range j.entries(absolute(dir, prefix)) {
				hidden := entry.Name()[0] == '.' && !strings.HasPrefix(unescape(part), ".")
				if ok, _ := path.Match(part, entry.Name()); ok && !hidden {
					next = append(next, prefix+entry.Name())
				}
			}
			if len(next) > maxMatches || j.overBudget() {
				j.askWhy(ReasonDynamic, "A pattern matches too many files to judge. Use find, or a narrower pattern.")
				return nil
			}
		}
		found = next
	}
	return slices.DeleteFunc(found, func(match string) bool {
		p := j.resolve(absolute(dir, match), strings.HasSuffix(match, "/"))
		return p.info == nil || strings.HasSuffix(match, "/") && !p.info.IsDir()
	})
}

func (j *judge) entries(dir string) []fs.DirEntry {
	p := j.resolve(dir, true)
	if !p.isDir() {
		return nil
	}
	entries, _ := fs.ReadDir(j.facts.Files, fsName(p.real)) // the shell skips what it cannot list, too
	return entries
}
