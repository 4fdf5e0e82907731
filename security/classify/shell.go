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
