package classify

import (
	"slices"
	"strings"
)

// An option table is a string of entries set apart by white space:
//
//	-q|--quiet        a flag, with its spellings; rules know it by the first
//	-n|--lines=       takes a value, attached or as the next word
//	-i|--in-place?    takes a value only if attached, as any long option may
//	-f|--file<        takes the name of a file that is read
//	-o|--output>      takes the name of a file that is written, and asks
//	--flush!delete    asks, for that reason; it may follow =, ? or nothing
//
// A table may also hold these words, which say how the program parses:
const (
	// lenient: no option outside the table can write, send or run anything.
	lenient = " @lenient "
	// gnu: long options may be cut short.
	gnu = " @gnu "
	// ordered: the first operand ends the options.
	ordered = " @ordered "
	// oneDash: long options take one dash, so letters do not cluster.
	oneDash = " @onedash "
	// numeric: -NUMBER is an option.
	numeric = " @numeric "
)

// option is an entry of a table, as given on a command line.
type option struct {
	name  string
	value string
	// kind is the entry's suffix: one of = ? < >, or 0 for a flag.
	kind byte
	asks Reason
	// detached means that the value was a word of its own.
	detached bool
}

func (o option) needsValue() bool { return o.kind == '=' || o.kind == '<' || o.kind == '>' }

func looksLikeOption(word string) bool {
	return len(word) > 1 && word[0] == '-' && (word[1] == '-' || isLetter(word[1])) && !strings.Contains(word, " ")
}

// arguments is a command line taken apart.
type arguments struct {
	options  []option
	operands []string
	// strangers are the options that the table does not have.
	strangers []string
	// dashes is the number of operands before "--", or -1 without one.
	dashes int
}

// has reports whether any of the options in the list was given.
func (a arguments) has(names string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return listed(names, o.name) })
}

// values returns what was given to the options in the list.
func (a arguments) values(names string) []string {
	var values []string
	for _, o := range a.options {
		if listed(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// value returns the last of values, which is the one that most programs obey.
func (a arguments) value(names string) string {
	values := a.values(names)
	return at(values, len(values)-1)
}

func parseArguments(table string, words []string) arguments {
	a := arguments{dashes: -1}
	for i := 0; i < len(words); i++ {
		word := words[i]
		switch {
		case word == "--":
			a.dashes = len(a.operands)
			a.operands = append(a.operands, words[i+1:]...)
			return a
		case len(word) < 2 || word[0] != '-':
			if strings.Contains(table, ordered) {
				a.operands = words[i:]
				return a
			}
			a.operands = append(a.operands, word)
		case isNumber(word[1:]) && strings.Contains(table, numeric):
			a.options = append(a.options, option{name: "-NUMBER", value: word[1:]})
		case word[1] == '-' || strings.Contains(table, oneDash):
			i += a.long(table, word, at(words, i+1))
		default:
			i += a.cluster(table, word, at(words, i+1))
		}
	}
	return a
}

// long takes one long option, and returns how many further words it used.
func (a *arguments) long(table, word, next string) int {
	name, value, attached := strings.Cut(word, "=")
	o, ok := findOption(table, name)
	if !ok && strings.Contains(table, gnu) {
		o, ok = findAbbreviated(table, name)
	}
	if !ok {
		a.strangers = append(a.strangers, word)
		return 0
	}
	used := 0
	if o.value = value; o.needsValue() && !attached {
		o.value, o.detached, used = next, true, 1
	}
	a.options = append(a.options, o)
	return used
}

// cluster takes a run of short options, and returns how many further words it used.
func (a *arguments) cluster(table, word, next string) int {
	for i := 1; i < len(word); i++ {
		name := word[:2]
		if i > 1 {
			name = "-" + word[i:i+1]
		}
		o, ok := findOption(table, name)
		if !ok {
			a.strangers = append(a.strangers, name)
			continue
		}
		if o.kind == 0 {
			a.options = append(a.options, o)
			continue
		}
		used := 0
		if o.value = word[i+1:]; o.value == "" && o.needsValue() {
			o.value, o.detached, used = next, true, 1
		}
		a.options = append(a.options, o)
		return used
	}
	return 0
}

const entrySuffixes = "=?<>!"

// findOption searches the table's text, which spares building hundreds of maps.
func findOption(table, name string) (option, bool) {
	if !strings.HasPrefix(name, "-") || strings.ContainsAny(name, "| \t\n"+entrySuffixes) {
		return option{}, false
	}
	for from := 0; ; {
		i := strings.Index(table[from:], name)
		if i < 0 {
			return option{}, false
		}
		start, end := from+i, from+i+len(name)
		if startsSpelling(table, start) && (end == len(table) || table[end] <= ' ' || strings.IndexByte("|"+entrySuffixes, table[end]) >= 0) {
			return entryAt(table, start), true
		}
		from = start + 1
	}
}

func startsSpelling(table string, i int) bool {
	return i == 0 || table[i-1] <= ' ' || table[i-1] == '|'
}

// findAbbreviated finds the one entry that has a spelling with that start. If
// there are several, one that asks is taken to be meant.
func findAbbreviated(table, prefix string) (option, bool) {
	var found []option
	for i := range len(table) {
		if startsSpelling(table, i) && strings.HasPrefix(table[i:], prefix) {
			found = appendNew(found, entryAt(table, i))
		}
	}
	if i := slices.IndexFunc(found, func(o option) bool { return o.asks != "" || o.kind == '>' }); i >= 0 {
		return found[i], true
	}
	if len(found) != 1 || strings.ContainsAny(prefix, "| \t\n"+entrySuffixes) {
		return option{}, false
	}
	return found[0], true
}

func entryAt(table string, i int) option {
	start, end := i, i
	for start > 0 && table[start-1] > ' ' {
		start--
	}
	for end < len(table) && table[end] > ' ' {
		end++
	}
	entry, reason, _ := strings.Cut(table[start:end], "!")
	o := option{asks: Reason(reason)}
	if last := entry[len(entry)-1]; strings.IndexByte(entrySuffixes, last) >= 0 {
		o.kind, entry = last, entry[:len(entry)-1]
	}
	o.name, _, _ = strings.Cut(entry, "|")
	return o
}
