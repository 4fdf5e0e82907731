package classify

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// checkWipeByPattern finds "rm -r /*" however few files the pattern matches here.
func (j *judge) checkWipeByPattern(c *syntax.CallExpr, argv []string, st state) {
	rm := slices.IndexFunc(argv, func(arg string) bool { return arg == "rm" || strings.HasSuffix(arg, "/rm") })
	if rm < 0 || j.facts.Files == nil || len(j.globbed) == 0 {
		return
	}
	blind := j.elsewhere()
	blind.program(blind.words(c.Args, st), st)
	j.adoptRefusal(blind)
}

// adoptRefusal takes over only a refusal from a judge made by elsewhere.
func (j *judge) adoptRefusal(other *judge) {
	if j.steps = other.steps; other.result.Verdict == Forbidden {
		j.forbid(other.result.Sentence)
	}
}

// elsewhere returns a judge for the same command on files that cannot be seen.
func (j *judge) elsewhere() *judge {
	other := newJudge(Facts{Home: j.facts.Home, Remote: true, POSIX: j.facts.POSIX, Rules: j.facts.Rules, Domains: j.facts.Domains, ServedDomains: j.facts.ServedDomains})
	other.source, other.part, other.stdin, other.depth, other.steps, other.expanded = j.source, j.part, j.stdin, j.depth, j.steps, j.expanded
	return other
}
