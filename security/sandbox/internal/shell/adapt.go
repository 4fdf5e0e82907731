package shell

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// adapt rewrites the constructs that interp runs differently from bash. It
// returns the first redirect that has no faithful equivalent, if there is one.
func adapt(file *syntax.File) (unsupported *syntax.Redirect) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				// interp would let the last stage change the shell's own state.
				node.Y = &syntax.Stmt{Cmd: &syntax.Subshell{Stmts: []*syntax.Stmt{node.Y}}}
			}
		case *syntax.Stmt:
			if clause, ok := node.Cmd.(*syntax.TimeClause); ok {
				node.Cmd = timed(clause)
			}
		case *syntax.Redirect:
			if !adaptRedirect(node) && unsupported == nil {
				unsupported = node
			}
		}
		return true
	})
	return unsupported
}

func adaptRedirect(r *syntax.Redirect) bool {
	descriptor, target := "", r.Word.Lit()
	if r.N != nil {
		descriptor = r.N.Value
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return descriptor == "" || descriptor == "0"
	case syntax.RdrIn:
		// bash expands a pattern here, and interp does not.
		return (descriptor == "" || descriptor == "0") && !slices.ContainsFunc(r.Word.Parts, func(part syntax.WordPart) bool {
			literal, ok := part.(*syntax.Lit)
			return ok && pattern.HasMeta(literal.Value, 0)
		})
	case syntax.DplIn:
		return (descriptor == "" || descriptor == "0") && target == "-"
	case syntax.RdrInOut:
		return false
	case syntax.RdrClob:
		r.Op = syntax.RdrOut
	case syntax.DplOut:
		if descriptor == "" && strings.HasPrefix(target, "/") {
			r.Op = syntax.RdrAll
		} else if target != "1" && target != "2" && target != "-" {
			return false
		}
	}
	return descriptor == "" || descriptor == "1" || descriptor == "2"
}

// timed replaces the time keyword, for which interp prints zeros.
func timed(clause *syntax.TimeClause) syntax.Command {
	id := clause.Pos().String()
	block := &syntax.Block{Stmts: []*syntax.Stmt{call(startClock, id)}}
	if clause.Stmt != nil {
		block.Stmts = append(block.Stmts, clause.Stmt)
	}
	block.Stmts = append(block.Stmts, call(stopClock, id, strconv.FormatBool(clause.PosixFormat)))
	return block
}

func call(words ...string) *syntax.Stmt {
	expr := &syntax.CallExpr{}
	for _, word := range words {
		expr.Args = append(expr.Args, quoted(word))
	}
	return &syntax.Stmt{Cmd: expr}
}

func quoted(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
}

// shellVariables assigns those variables that bash sets by itself, interp does
// not, and the script mentions.
func shellVariables(script string, env []string) []*syntax.Stmt {
	var assignments []*syntax.Stmt
	for name, value := range map[string]func() string{"HOSTNAME": hostname, "SHELL": loginShell} {
		inherited := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if !inherited && strings.Contains(script, "$"+name) {
			assign := &syntax.Assign{Name: &syntax.Lit{Value: name}, Value: quoted(value())}
			assignments = append(assignments, &syntax.Stmt{Cmd: &syntax.CallExpr{Assigns: []*syntax.Assign{assign}}})
		}
	}
	return assignments
}

func hostname() string {
	name, _ := os.Hostname() // empty is what an unset variable gives
	return name
}

func loginShell() string {
	passwd, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && fields[2] == strconv.Itoa(os.Getuid()) {
			return fields[6]
		}
	}
	return "/bin/sh"
}
