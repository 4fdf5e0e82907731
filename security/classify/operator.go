package classify

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Rule is an operator's own verdict for the commands that start with Prefix, or
// for the script at Script for as long as its content has the checksum SHA256.
//
// The worst matching rule decides. None loosens a forbidden command, a secret
// read, a change to Pipe or a protected name, nor the command's redirects and
// substitutions.
type Rule struct {
	// Name is how sentences refer to the rule.
	Name    string  `json:"name,omitempty"`
	Prefix  string  `json:"prefix,omitempty"`
	Script  string  `json:"script,omitempty"`
	SHA256  string  `json:"sha256,omitempty"`
	Verdict Verdict `json:"verdict,omitzero"`
}

// Validate says what is wrong with a rule. An invalid rule matches nothing.
func (r Rule) Validate() error {
	switch {
	case r.Verdict < Safe || r.Verdict > Forbidden:
		return errors.New(`set verdict to "safe", "routine", "confirm" or "forbidden"`)
	case (r.Prefix == "") == (r.Script == ""):
		return errors.New("set either prefix or script")
	case r.Script != "" && !path.IsAbs(r.Script):
		return fmt.Errorf("script %q must be an absolute path", r.Script)
	case r.Script != "" && r.Verdict < Confirm && (len(r.SHA256) != 2*sha256.Size || !isHex(strings.ToLower(r.SHA256))):
		return fmt.Errorf("set sha256 to the checksum that \"sha256sum %s\" prints", r.Script)
	case r.Script != "":
		return nil
	case r.SHA256 != "":
		return errors.New("sha256 goes with script, not with prefix")
	}
	words := r.words()
	if len(words) == 0 {
		return fmt.Errorf("prefix %q must be the plain words of one command, without pipes, redirects, patterns or variables", r.Prefix)
	}
	if dir, _ := path.Split(words[0]); r.Verdict < Confirm && dir != "" && !path.IsAbs(dir) {
		return fmt.Errorf("prefix %q names a program by a relative path: use script and sha256", r.Prefix)
	}
	return nil
}

// words splits the prefix as a shell would. It returns nil unless the prefix is
// one plain command.
func (r Rule) words() []string {
	if !strings.ContainsAny(r.Prefix, "'\"\\$`|&;<>()*?[{~#\n") {
		return strings.Fields(r.Prefix)
	}
	j := newJudge(Facts{Remote: true})
	if exceedsLimits(r.Prefix) != "" {
		return nil
	}
	stmts, err := j.parse(r.Prefix)
	if err != nil || len(stmts) != 1 || len(stmts[0].Redirs) > 0 || stmts[0].Background {
		return nil
	}
	simple, ok := stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(simple.Assigns) > 0 {
		return nil
	}
	words := j.words(simple.Args, state{dir: unknown})
	if j.result.Verdict != Safe || len(j.globbed) > 0 {
		return nil
	}
	return words
}

// byOperator applies the operator's rules, and reports whether one matched.
func (c *call) byOperator(argv []string) bool {
	var verdict Verdict
	yours := ""
	for _, r := range c.facts.Rules {
		if r.Verdict > verdict && r.Validate() == nil && c.matches(r, argv) {
			verdict, yours = r.Verdict, strings.TrimSpace("Your rule "+r.Name)
		}
	}
	switch verdict {
	case 0:
		return false
	case Forbidden:
		c.forbid(yours + " forbids it.")
		return true
	case Confirm:
		c.askWhy(ReasonRule, yours+" asks for approval.")
		c.byTables(argv[0])
		return true
	}
	before := c.result
	c.result = Result{Effects: before.Effects}
	c.byTables(argv[0])
	if c.effects().Opaque {
		c.checkMentionedSecrets()
		if verdict > Safe {
			c.touchMentioned(c.st.dir, c.args)
		}
	}
	own := c.result
	c.result = before
	if own.Verdict == Forbidden || own.Has(ReasonSecret) || own.Has(ReasonPipe) || own.Has(ReasonProtected) || own.Has(ReasonRule) {
		own.Effects, before.Effects = Effects{}, own.Effects
		c.result = Merge(before, own)
		return true
	}
	c.ranking = verdict
	if verdict == Routine {
		c.result.Effects = own.Effects
		c.note(Routine, ReasonRoutine, yours+" marks it as routine.")
	} else if own.Verdict > Safe {
		c.needs(ProfileQuery)
		if c.result.Verdict == Safe {
			c.result.Sentence = yours + " marks it as safe."
		}
	}
	return true
}

// checkMentionedSecrets assumes that a program nobody knows shows its arguments' files.
func (c *call) checkMentionedSecrets() {
	for _, arg := range c.args {
		for word := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(" =@'\"", r) }) {
			if strings.ContainsAny(word, "/.") || c.resolve(absolute(c.st.dir, word), true).info != nil {
				c.checkRead(c.resolve(absolute(c.st.dir, word), true))
			}
		}
	}
}

func (c *call) matches(r Rule, argv []string) bool {
	if r.Script != "" {
		return c.matchesScript(r, argv)
	}
	words := r.words()
	sameProgram := words[0] == argv[0]
	if dir, name := path.Split(argv[0]); r.Verdict >= Confirm || listed(systemPath, dir) {
		sameProgram = sameProgram || name == words[0] || r.Verdict >= Confirm && name == path.Base(words[0])
	}
	if !sameProgram {
		return false
	}
	if r.Verdict < Confirm {
		return len(argv) >= len(words) && slices.Equal(argv[1:len(words)], words[1:])
	}
	// A rule that tightens is not escaped by putting options between its words.
	rest := argv[1:]
	for _, word := range words[1:] {
		i := slices.Index(rest, word)
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

func (c *call) matchesScript(r Rule, argv []string) bool {
	file := argv[0]
	if listed(shells, file) {
		if file = at(argv, 1); strings.HasPrefix(file, "-") {
			return false
		}
	} else if !strings.Contains(file, "/") {
		return r.Verdict >= Confirm && file == path.Base(r.Script)
	}
	p := c.resolve(absolute(c.st.dir, file), true)
	if p.real != c.resolve(r.Script, true).real {
		return false
	}
	if r.Verdict >= Confirm {
		return true
	}
	content, ok := c.content(p)
	sum := sha256.Sum256([]byte(content))
	rewritten := c.unordered > 0 && len(c.effects().Writes) > 0 || slices.ContainsFunc(c.effects().Writes, func(w Write) bool { return w.Path == p.real })
	return ok && !p.uncertain && !rewritten && strings.EqualFold(hex.EncodeToString(sum[:]), r.SHA256)
}
