package classify

import (
	"fmt"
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
