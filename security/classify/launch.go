package classify

import (
	"path"
	"slices"
	"strings"
)

// Profile names the confinement for a safe program. The zero value is the tightest.
type Profile uint8

const (
	// ProfileRead allows no writes, signals or sockets, and hides secret places.
	ProfileRead Profile = iota
	// ProfileQuery allows sockets, and hides only Pipe's own data.
	ProfileQuery
	// ProfileTrusted is unconfined, for programs that would give false answers.
	ProfileTrusted
)

func (p Profile) String() string {
	switch p {
	case ProfileQuery:
		return "query"
	case ProfileTrusted:
		return "trusted"
	default:
		return "read"
	}
}

// Program judges one command line that a shell has already expanded, about to
// start in facts.Dir. A wrapper gets the profile of what it wraps. What arrives
// on standard input is taken to have been judged with the whole command.
func Program(argv []string, facts Facts) (Result, Profile) {
	j := newJudge(facts)
	j.part, j.expanded = strings.Join(argv, " "), true
	j.guarded(func() {
		if slices.ContainsFunc(argv, func(arg string) bool { return strings.ContainsAny(arg, unknown+foreignText+guessed) }) {
			j.askOpaque(ReasonUnknown, "It holds control characters.")
		}
		j.program(argv, state{dir: j.facts.Dir})
	})
	return j.result, j.profile
}

// Redirect judges a file that a shell is about to open, for writing or not.
func Redirect(file string, write bool, facts Facts) Result {
	j := newJudge(facts)
	j.part = file
	j.guarded(func() {
		switch {
		case j.checkSocket(file):
		case write:
			j.write(j.facts.Dir, file, change{})
		default:
			j.read(j.facts.Dir, file)
		}
	})
	return j.result
}

// Wrapped is what a wrapper that the sandbox must see through would start.
type Wrapped struct {
	// Shell is set for "sh -c Script Argv...", where Argv gives $0, $1 and so
	// on, and Flags are the shell's options as words for "set".
	Shell  bool
	Script string
	Flags  []string
	// Otherwise the wrapper is sudo: Argv is the command, User its -u, and
	// Env its NAME=value words.
	Argv []string
	User string
	Env  []string
}

// Unwrap opens "sh -c" and sudo. For any other command, and for uses of those
// two that start nothing, it reports false.
func Unwrap(argv []string) (Wrapped, bool) {
	switch name := path.Base(at(argv, 0)); {
	case listed(shells, name):
		a := parseArguments(shellOptions, argv[1:])
		if !a.has("-c") || len(a.operands) == 0 {
			break
		}
		w := Wrapped{Shell: true, Script: a.operands[0], Argv: a.operands[1:]}
		for _, o := range a.options {
			if o.name == "-o" {
				w.Flags = append(w.Flags, o.name, o.value)
			} else if listed("-e -u -x", o.name) {
				w.Flags = append(w.Flags, o.name)
			}
		}
		return w, true
	case name == "sudo":
		a := parseArguments(sudoOptions, argv[1:])
		env, command := splitAssignments(a.operands)
		if len(command) > 0 && !a.has("-l") {
			return Wrapped{Argv: command, User: a.value("-u"), Env: env}, true
		}
	}
	return Wrapped{}, false
}
