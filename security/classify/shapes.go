package classify

import (
	"maps"
	"slices"
	"strings"
)

// The functions here build rules for the common shapes of program, so that
// most programs take one line in their family's table.

// harmless is a program that changes nothing and shows no file's content,
// whatever its arguments.
func harmless(profile Profile) rule {
	return rule{judge: func(*call) {}, profile: profile, feed: fedNames}
}

// reader is a program that only prints what it makes of the files it is given.
// Its table needs only the options that take values.
func reader(table string) rule {
	table += lenient + gnu
	return rule{feed: fedFiles, judge: func(c *call) { c.readOperands(c.parse(table)) }}
}

// readOperands judges the operands as files that are read,
// along with whatever is attached to an option that the table lacks.
func (c *call) readOperands(a arguments) {
	for _, file := range a.operands {
		c.read(c.st.dir, strings.TrimPrefix(file, "@")) // binutils take options from @FILE
	}
	for _, stranger := range a.strangers {
		if _, value, ok := strings.Cut(stranger, "="); ok {
			c.checkRead(c.resolve(absolute(c.st.dir, value), true))
		}
	}
}

// query is a program that reads as long as it keeps to the options in its table.
func query(profile Profile, table string) rule {
	return rule{profile: profile, judge: func(c *call) { c.parse(table) }}
}

// getter is a query that sets something when given more than so many operands.
func getter(profile Profile, table string, operands int, reason Reason) rule {
	return rule{profile: profile, judge: func(c *call) {
		if len(c.parse(table).operands) > operands {
			c.changes(reason)
		}
	}}
}

// lister is a program that changes things unless it is given one of the
// options in reads.
func lister(profile Profile, table, reads string, reason Reason) rule {
	return rule{profile: profile, judge: func(c *call) {
		if a := parseArguments(table, c.args); !a.has(reads) || len(a.strangers) > 0 {
			c.changes(reason)
		} else {
			c.parse(table)
		}
	}}
}

// asks is a program that always needs approval.
func asks(reason Reason) rule { return rule{judge: func(c *call) { c.changes(reason) }} }

// refused is a program that is never run.
func refused(why string) rule { return rule{judge: func(c *call) { c.forbid(why) }} }

// verbs describes a program with subcommands. Each list holds phrases set apart
// by white space; a phrase's words are joined by colons, * is any one word, and
// a final $ allows no further operand. The longest phrase decides.
type verbs struct {
	options string
	reads   string
	routine string
	asks    map[Reason]string
	// otherwise is the reason for any other verb.
	otherwise Reason
}

func (v verbs) rule(profile Profile) rule {
	return rule{profile: profile, judge: func(c *call) { v.judge(c, c.parse(v.options).operands) }}
}

func (v verbs) judge(c *call, words []string) {
	best, reason := 0, v.otherwise
	consider := func(phrases string, r Reason) {
		if n := longestPhrase(phrases, words); n > best {
			best, reason = n, r
		}
	}
	for _, r := range slices.Sorted(maps.Keys(v.asks)) {
		consider(v.asks[r], r)
	}
	consider(v.routine, ReasonRoutine)
	consider(v.reads, ReasonRead)
	switch reason {
	case ReasonRead:
	case ReasonRoutine:
		c.routineOpaque()
	case ReasonSecret:
		c.ask(reason)
	case "":
		c.unrecognised()
	default:
		c.changes(reason)
	}
}

// longestPhrase returns the length of the longest phrase that the words start with.
func longestPhrase(phrases string, words []string) int {
	best := 0
	for phrase := range strings.FieldsSeq(phrases) {
		n := 0
		for part := range strings.SplitSeq(phrase, ":") {
			if part == "$" && n != len(words) || part != "$" && (n >= len(words) || part != "*" && part != words[n]) {
				n = 0
				break
			}
			n++
		}
		best = max(best, n)
	}
	return best
}
