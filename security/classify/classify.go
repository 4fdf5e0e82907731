// Package classify judges shell commands and file operations before they run.
//
// A command is parsed once and judged from its syntax tree. It is safe only if
// every program in it is known, with every option that matters, to change
// nothing and to show no known secret; whatever is not understood asks.
// Judging changes nothing, and looks at the world only through Facts.
//
// The package trusts that a program's name on PATH means that program, and it
// cannot see what a program's own configuration makes it do. The sandbox
// covers that gap for safe commands.
package classify

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxCommandBytes = 64 << 10
	maxNesting      = 256
	// maxWords bounds what one word may expand to.
	maxWords = 1000
	// maxSteps bounds the work of unrolling loops and following branches.
	maxSteps = 20_000
	// maxWrapping bounds scripts within scripts and wrappers around wrappers.
	maxWrapping = 16
	// maxBackupBytes is the largest file that the journal keeps a copy of.
	maxBackupBytes = 5 << 20
	// redactionMarker opens what redaction leaves in a secret's place.
	redactionMarker = "[REDACTED"
)

// Command judges a shell command line or script.
func Command(text string, facts Facts) Result {
	j := newJudge(facts)
	j.guarded(func() { j.script(text, state{dir: j.facts.Dir}) })
	return j.result
}

// judge holds what is learnt while one action is judged.
type judge struct {
	facts  Facts
	result Result
	// profile is the loosest that any program so far needs.
	profile Profile
	// ranking is the worst verdict of the program being judged.
	ranking Verdict

	// source is the script being walked, and part the statement within it.
	source, part string
	// stdin is what the statement reads; stdout, what the last one wrote.
	stdin, stdout stream
	steps, depth  int
	// alternatives counts the enclosing branches that run instead of an earlier one.
	alternatives int
	// jumps collects the states at break and continue.
	jumps []state
	// unordered counts enclosing constructs whose parts may run in any order.
	unordered int
	// relinked holds the paths that an earlier part links or moves.
	relinked []string
	// rewritten holds the directories in which an earlier part may make links.
	rewritten []string
	// madeDirs holds the directories that an earlier part makes.
	madeDirs []string
	// drafts holds the lines that earlier parts may put into a file.
	drafts map[string]string
	// globbed maps each word that came from a pattern to that pattern.
	globbed map[string]string
	// expanded means that the arguments come from a running shell.
	expanded bool
}

func newJudge(facts Facts) *judge {
	j := &judge{facts: facts.withDefaults()}
	j.result.note(Safe, ReasonRead, ReasonRead.Sentence(), "")
	return j
}

// guarded turns a fault in a rule or in the parser into a question.
func (j *judge) guarded(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			j.askOpaque(ReasonUnknown, fmt.Sprintf("%s: %v.", faultSentence, cause))
		}
	}()
	work()
}

const faultSentence = "Pipe failed while judging it"

func (j *judge) note(verdict Verdict, reason Reason, sentence string) {
	if sentence == "" {
		sentence = reason.Sentence()
	}
	j.ranking = max(j.ranking, verdict)
	j.result.note(verdict, reason, sentence, j.part)
}

func (j *judge) routine()                         { j.note(Routine, ReasonRoutine, "") }
func (j *judge) ask(reason Reason)                { j.note(Confirm, reason, "") }
func (j *judge) askWhy(reason Reason, why string) { j.note(Confirm, reason, why) }
func (j *judge) forbid(why string)                { j.note(Forbidden, ReasonForbidden, why) }
func (j *judge) effects() *Effects                { return &j.result.Effects }
func (j *judge) needs(profile Profile)            { j.profile = max(j.profile, profile) }
func (j *judge) dynamic(what string)              { j.askOpaque(ReasonDynamic, what+" is only known once it runs.") }

// askOpaque asks about a part whose changes cannot be listed.
func (j *judge) askOpaque(reason Reason, why string) {
	j.note(Confirm, reason, why)
	j.result.Effects.Opaque = true
}

// script parses and judges a whole script, the top one or one given to a shell.
func (j *judge) script(text string, start state) {
	if refusal := exceedsLimits(text); refusal != "" {
		j.forbid(refusal)
		return
	}
	if strings.ContainsFunc(text, isControl) {
		// The parser and bash disagree on some of these, and the expander
		// uses others as markers.
		j.askOpaque(ReasonUnknown, "It holds control characters.")
		text = strings.Map(blankControl, text)
	}
	file, err := j.parse(text)
	if err != nil {
		j.askOpaque(ReasonUnknown, fmt.Sprintf("It is not valid shell: %v.", err))
	}
	outer := j.source
	j.source = text
	j.checkAmbiguity(text)
	j.list(file, []state{start})
	j.source = outer
}

// parse returns the statements before a syntax error too, as a shell runs those.
func (j *judge) parse(text string) ([]*syntax.Stmt, error) {
	language := syntax.LangBash
	if j.facts.POSIX {
		language = syntax.LangPOSIX
	}
	var stmts []*syntax.Stmt
	parser := syntax.NewParser(syntax.Variant(language))
	file, err := parser.Parse(strings.NewReader(text), "")
	if file != nil {
		stmts = file.Stmts
	}
	return stmts, err
}

// checkAmbiguity asks about spellings on which the parser and shells differ.
func (j *judge) checkAmbiguity(text string) {
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\\\n") && strings.Contains(line, "#") {
			j.askOpaque(ReasonUnknown, "A line with a # ends in a backslash, which shells read in different ways.")
		}
	}
	if j.facts.POSIX && (strings.Contains(text, "&>") || strings.Contains(text, "$'")) {
		j.askOpaque(ReasonUnknown, "It uses bash syntax, and the target has another shell.")
	}
}

func isControl(r rune) bool { return r < ' ' && r != '\n' && r != '\t' || r == 0x7f }

func blankControl(r rune) rune {
	if isControl(r) {
		return ' '
	}
	return r
}
