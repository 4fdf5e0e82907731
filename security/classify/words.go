package classify

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is first flattened into one string in which quoted characters are
// escaped by a backslash, and these markers stand for the rest.
const (
	// fieldBreak is where an unquoted variable splits the word.
	fieldBreak = "\x01"
	// quoteMark is where quotes were, which keeps an empty word alive.
	quoteMark = "\x02"
	// foreignText follows unknown when the text was downloaded or decoded.
	foreignText = "\x03"
	// guessed follows a typical value that stands in for the real one.
	guessed = "\x04"
	// maybeEmpty stands for a harmless value that may be unset, and so join or shift words.
	maybeEmpty = guessed + guessed

	shellSpecial = `\*?[]{},~!^-`
)

// words expands a command's words as the shell would.
func (j *judge) words(words []*syntax.Word, st state) []string {
	fields := make([]string, 0, len(words))
	for _, w := range words {
		if text, ok := plainWord(w); ok {
			fields = append(fields, text)
			continue
		}
		for _, variant := range j.braces(w, j.flatten(w.Parts, st, false)) {
			for field := range strings.SplitSeq(j.tilde(variant), fieldBreak) {
				if field != "" {
					fields = append(fields, j.glob(strings.ReplaceAll(field, quoteMark, ""), st)...)
				}
			}
		}
	}
	return fields
}

// plainWord is the short cut for a word that needs no expansion.
func plainWord(w *syntax.Word) (string, bool) {
	if len(w.Parts) != 1 {
		return "", false
	}
	switch part := w.Parts[0].(type) {
	case *syntax.Lit:
		return part.Value, !strings.ContainsAny(part.Value, `\*?[{~`)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	}
	return "", false
}

// literal expands a word where the shell neither splits nor globs.
func (j *judge) literal(w *syntax.Word, st state) string {
	if w == nil {
		return ""
	}
	return unescape(j.tilde(j.flatten(w.Parts, st, true)))
}

func (j *judge) flatten(parts []syntax.WordPart, st state, whole bool) string {
	var b strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			b.WriteString(p.Value)
		case *syntax.SglQuoted:
			value := p.Value
			if p.Dollar {
				j.dynamic("The text of $'...'")
				value, _ = unbackslash(value)
			}
			b.WriteString(quoteMark + escape(value, shellSpecial))
		case *syntax.DblQuoted:
			if p.Dollar {
				j.dynamic(`The text of $"..."`)
			}
			b.WriteString(quoteMark + escape(j.quoted(p.Parts, st, "$`\"\\"), shellSpecial))
		case *syntax.ParamExp:
			if whole {
				b.WriteString(quoteMark + escape(j.parameter(p, st), shellSpecial))
			} else {
				b.WriteString(j.split(j.parameter(p, st)))
			}
		default:
			b.WriteString(j.substitution(part, st))
		}
	}
	return b.String()
}

// split prepares an unquoted variable's value, which is split and globbed.
func (j *judge) split(value string) string {
	if strings.Contains(value, `\`) {
		j.dynamic("A backslash in an unquoted variable")
	}
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '\t' || r == '\n' {
			return rune(fieldBreak[0])
		}
		return r
	}, escape(value, `\{},~`))
}

// quoted expands the inside of double quotes or of a here-document, where a
// backslash only escapes the characters given.
func (j *judge) quoted(parts []syntax.WordPart, st state, escapable string) string {
	var b strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(p.Value); i++ {
				if p.Value[i] == '\\' && i+1 < len(p.Value) && strings.IndexByte(escapable, p.Value[i+1]) >= 0 {
					i++
				}
				b.WriteByte(p.Value[i])
			}
		case *syntax.ParamExp:
			b.WriteString(j.parameter(p, st))
		default:
			b.WriteString(j.substitution(part, st))
		}
	}
	return b.String()
}

func (j *judge) substitution(part syntax.WordPart, st state) string {
	j.askWhy(ReasonDynamic, "It holds a substitution, whose result is only known once it runs.")
	stdout := j.stdout
	written := j.search(part, st)
	j.stdout = stdout
	if written.foreign {
		return unknown + foreignText
	}
	return unknown
}

func (j *judge) parameter(p *syntax.ParamExp, st state) string {
	if !p.Short || p.Index != nil || p.Param == nil {
		j.askWhy(ReasonDynamic, "It holds ${...}, whose result is only known once it runs.")
		j.search(p, st)
		if p.Param == nil || p.Length || p.Excl || p.Index != nil || p.Slice != nil || p.Repl != nil {
			return unknown
		}
	}
	name := p.Param.Value
	value, ok := st.lookup(name)
	if !ok {
		value = j.environment(name, st)
	}
	if j.steps += len(value) / 64; j.overBudget() {
		return unknown
	}
	switch {
	case !ok && value == unknown && namesCredential(name):
		j.ask(ReasonSecret)
	case strings.Contains(value, unknown):
		j.askWhy(ReasonDynamic, "The value of $"+name+" is only known once it runs.")
	}
	return value
}

// environment gives the variables that every command starts with.
func (j *judge) environment(name string, st state) string {
	switch name {
	case "HOME":
		return j.facts.Home
	case "PWD":
		return st.dir
	case "PATH":
		return "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" + guessed
	case "SHELL":
		return "/bin/bash" + guessed
	case "USER", "LOGNAME":
		return "root" + guessed
	case "?", "$", "#", "UID", "EUID", "PPID", "RANDOM", "SECONDS":
		return "1" + guessed
	case "HOSTNAME", "OSTYPE", "LANG", "LC_ALL", "TERM", "TZ", "BASH_VERSION":
		return maybeEmpty
	}
	return unknown
}

func (j *judge) tilde(word string) string {
	start := 0
	if name, _, ok := strings.Cut(word, "=~"); ok && syntax.ValidName(name) && !j.facts.POSIX {
		start = len(name) + 1
	}
	if !strings.HasPrefix(word[start:], "~") {
		return word
	}
	user, _, _ := strings.Cut(word[start+1:], "/")
	home := j.facts.Home
	switch {
	case strings.ContainsAny(user, `\`+quoteMark):
		return word
	case user == "root":
		home = "/root"
	case user != "" && !isName(user):
		j.dynamic("The directory after ~")
		home = unknown
	case user != "":
		home = path.Join("/home", user) + guessed
	}
	return word[:start] + escape(home, shellSpecial) + word[start+1+len(user):]
}

func escape(text, special string) string {
	if !strings.ContainsAny(text, special) {
		return text
	}
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

func unescape(word string) string {
	if !strings.ContainsAny(word, `\`+quoteMark) {
		return word
	}
	var b strings.Builder
	for i := 0; i < len(word); i++ {
		if word[i] == '\\' && i+1 < len(word) {
			i++
		}
		if word[i] != quoteMark[0] {
			b.WriteByte(word[i])
		}
	}
	return b.String()
}
