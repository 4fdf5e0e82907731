package classify

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// simple judges a command with its assignments, in the one state given.
func (j *judge) simple(c *syntax.CallExpr, in []state) outcome {
	st := in[0]
	argv := j.words(c.Args, st)
	if len(c.Args) == 0 {
		for _, a := range c.Assigns {
			st = j.assign(a, st)
		}
		j.stdout = stream{}
		return either([]state{st})
	}
	for _, a := range c.Assigns {
		if value := j.assignedValue(a, st); a.Name.Value != "IFS" || at(argv, 0) != "read" {
			j.checkExported(a.Name.Value, value)
		}
	}
	j.stdout = stream{}
	switch at(argv, 0) {
	case "cd":
		return j.changeDirectory(argv[1:], in)
	case "exit":
		return outcome{}
	case "break", "continue":
		j.jumps = union(j.jumps, in)
	case "read":
		return either([]state{j.readVariables(argv[1:], st)})
	case "unset":
		for _, name := range argv[1:] {
			j.checkAssignable(name)
			st = st.with(name, "")
		}
		return either([]state{st})
	default:
		j.checkWipeByPattern(c, argv, st)
		j.program(argv, st)
	}
	return either(in)
}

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

func (j *judge) assignedValue(a *syntax.Assign, st state) string {
	if a.Index != nil || a.Array != nil {
		j.dynamic("An array")
		j.search(a, st)
		return unknown
	}
	return j.literal(a.Value, st)
}

func (j *judge) assign(a *syntax.Assign, st state) state {
	name, value := a.Name.Value, j.assignedValue(a, st)
	if !harmlessVariable(name, value) {
		j.checkAssignable(name)
	}
	if old, ok := st.lookup(name); a.Append && ok {
		value = old + value
	} else if a.Append {
		value = unknown
	}
	if len(value) > maxCommandBytes {
		value = unknown
	}
	return st.with(name, value)
}

// checkAssignable asks about variables that steer the shell, or that a program
// may already find in its environment.
func (j *judge) checkAssignable(name string) {
	const steering = `PATH HOME IFS ENV CDPATH PWD OLDPWD SHELL SHELLOPTS GLOBIGNORE EXECIGNORE POSIXLY_CORRECT PS4 PROMPT_COMMAND
		TMPDIR TERM USER LOGNAME EDITOR VISUAL KUBECONFIG RANDOM SRANDOM SECONDS OPTIND HISTCMD LINENO UID EUID PPID TMOUT _`
	if !syntax.ValidName(name) || listed(steering, name) || begins(name, "BASH LD_ GIT_ DOCKER_ COMPOSE_ SYSTEMD_ XDG_ SSH_ LESS LC_ LANG") ||
		strings.HasSuffix(name, "PAGER") || strings.HasSuffix(strings.ToLower(name), "_proxy") {
		j.askOpaque(ReasonDynamic, "Setting "+shown(name)+" changes how commands are found or run.")
	}
}

func (j *judge) checkExported(name, value string) {
	if !harmlessVariable(name, value) {
		j.askWhy(ReasonDynamic, "The variable "+shown(name)+" can change what a program does.")
	}
}

func harmlessVariable(name, value string) bool {
	switch {
	case strings.HasSuffix(name, "PAGER"):
		return value == "" || value == "cat"
	case name == "TZ":
		return !strings.Contains(value, "..") && !begins(value, "/ :")
	case strings.HasPrefix(name, "LC_"), listed(`LANG LANGUAGE DEBIAN_FRONTEND DEBIAN_PRIORITY NEEDRESTART_MODE APT_LISTCHANGES_FRONTEND
		COLUMNS LINES TERM NO_COLOR CLICOLOR SYSTEMD_COLORS S_COLORS S_TIME_FORMAT TIME_STYLE BLOCK_SIZE GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS PGCONNECT_TIMEOUT`, name):
		// Some locales have multi-byte characters that swallow a quote.
		return !strings.Contains(value, "/") && !mentions(strings.ToUpper(value), "GBK GB18030 BIG5 SJIS SHIFT ZH_")
	}
	return false
}

func (j *judge) declare(c *syntax.DeclClause, in []state) []state {
	st := agreed(in)
	if len(c.Args) == 0 || c.Args[0].Name == nil && c.Args[0].Value.Lit() == "-p" {
		j.ask(ReasonSecret)
	}
	for _, a := range c.Args {
		if c.Variant.Value != "export" || a.Name == nil || a.Naked {
			j.dynamic("What " + c.Variant.Value + " does to a variable")
		}
		if a.Name == nil {
			j.literal(a.Value, st)
			continue
		}
		st = j.assign(a, st)
		value, _ := st.lookup(a.Name.Value)
		j.checkExported(a.Name.Value, value)
		st = st.with(a.Name.Value, value)
	}
	return []state{st}
}

func (j *judge) readVariables(args []string, st state) state {
	c := call{judge: j, name: "read", args: args, st: st}
	names := c.parse("-r").operands
	for _, name := range append(names, "REPLY") {
		j.checkAssignable(name)
		st = st.with(name, unknown)
	}
	return st
}

func (j *judge) changeDirectory(args []string, in []state) outcome {
	st := in[0]
	c := call{judge: j, name: "cd", args: args, st: st}
	a := c.parse("-L -P" + ordered)
	target := at(a.operands, 0)
	if len(a.operands) == 0 {
		target = j.facts.Home
	}
	spelled := absolute(st.dir, target)
	// cd takes ".." by name, unless that leads nowhere or -P is given.
	p, physical := j.resolve(path.Clean(spelled), true), j.resolve(spelled, true)
	moved := st
	moved.dir = p.given
	if target == "-" || p.uncertain && len(j.rewritten) == 0 || p.relinked || slices.Contains(j.relinked, p.real) || strings.ContainsAny(target, unknown+guessed) || physical.private || p.real != physical.real {
		moved.dir = unknown
	} else if a.has("-P") {
		moved.dir = p.real
	}
	out := outcome{ok: []state{moved}}
	if len(a.operands) > 1 || !j.canEnter(p) {
		out.failed = in
	}
	return out
}

func (j *judge) canEnter(p place) bool {
	if !p.isDir() || len(j.effects().Deletes) > 0 || slices.ContainsFunc(j.effects().Writes, func(w Write) bool { return w.AttributesOnly }) {
		return false
	}
	var probe place
	j.lstat(absolute(p.real, "probe"), &probe)
	return !probe.uncertain
}

func builtinRules() family {
	return family{
		"true false : pwd sleep wait type hash times": {judge: builtin, feed: fedNames},
		"echo":                               {judge: echo, feed: fedNames},
		"printf":                             {judge: printf},
		"test [":                             {judge: testBuiltin},
		"set":                                {judge: setBuiltin},
		"umask ulimit":                       {judge: limitBuiltin},
		"eval":                               {judge: eval},
		"source .":                           {judge: source},
		"alias trap shopt enable pushd popd": asks(ReasonDynamic),
		"history":                            asks(ReasonSecret),
	}
}

func builtin(c *call) {
	if c.name == "hash" || c.name == "wait" {
		c.parse("")
	}
	c.stdout = stream{literal: c.name == ":" || c.name == "true"}
}

func echo(c *call) {
	words, newline, escapes := c.args, "\n", false
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' && strings.Trim(words[0][1:], "neE") == "" {
		if strings.Contains(words[0], "n") {
			newline = ""
		}
		if i := strings.LastIndexAny(words[0], "eE"); i > 0 {
			escapes = words[0][i] == 'e'
		}
		words = words[1:]
	}
	text, exact := strings.Join(words, " "), true
	if escapes {
		text, exact = unbackslash(text)
	} else if c.facts.POSIX {
		exact = !strings.Contains(text, `\`)
	}
	c.stdout = literalStream(text + newline)
	c.stdout.literal = c.stdout.literal && exact
}

func printf(c *call) {
	args := c.args
	if at(args, 0) == "--" {
		args = args[1:]
	} else if strings.HasPrefix(at(args, 0), "-v") {
		c.dynamic("The variable that printf sets")
	}
	format, exact := unbackslash(at(args, 0))
	for _, directive := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(directive, "0123456789.*#+- 'hjlLtz"), "n") {
			c.dynamic("The variable that printf sets")
		}
	}
	var b strings.Builder
	for values := after(args, 1); ; {
		left := len(values)
		for i := 0; i < len(format); i++ {
			switch {
			case strings.HasPrefix(format[i:], "%s"):
				b.WriteString(at(values, 0))
				values, i = after(values, 1), i+1
			case strings.HasPrefix(format[i:], "%%"):
				b.WriteByte('%')
				i++
			default:
				exact = exact && format[i] != '%'
				b.WriteByte(format[i])
			}
		}
		if len(values) == 0 || len(values) == left || b.Len() > maxCommandBytes {
			c.stdout = literalStream(b.String())
			c.stdout.literal = c.stdout.literal && exact && len(values) == 0
			return
		}
	}
}

func testBuiltin(c *call) {
	if anyListed("-v -R", c.args) {
		c.dynamic("The variable that it tests")
	}
}

func setBuiltin(c *call) {
	if len(c.args) == 0 {
		c.ask(ReasonSecret)
	}
	for _, arg := range c.args {
		flags := len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') && strings.Trim(arg[1:], "euxo") == ""
		if !flags && !listed(shellSettings, arg) {
			c.dynamic("What that shell setting does")
		}
	}
}

const shellSettings = "pipefail errexit nounset xtrace"

func limitBuiltin(c *call) {
	if slices.ContainsFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") || strings.ContainsAny(arg, "0123456789") }) {
		c.changes(ReasonSystem)
	}
}

func eval(c *call) {
	c.dynamic("What eval runs")
	c.nested(strings.Join(c.args, " "), c.st)
}

func source(c *call) {
	c.runsFile(at(c.args, 0))
}
