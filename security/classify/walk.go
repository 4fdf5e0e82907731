package classify

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// list judges statements in order. Those after an exit are judged all the same.
func (j *judge) list(stmts []*syntax.Stmt, in []state) outcome {
	out, written := either(in), stream{}
	reachable := true
	for _, s := range stmts {
		out = j.stmt(s, in)
		written = written.plus(j.stdout)
		if next := out.all(); len(next) > 0 {
			in = next
		} else {
			reachable = false
		}
	}
	if len(stmts) != 1 {
		j.stdout = written
	}
	if !reachable {
		return outcome{}
	}
	return out
}

// branch judges statements that run in the states given, or never.
func (j *judge) branch(stmts []*syntax.Stmt, in, otherwise []state) outcome {
	if len(in) == 0 {
		j.list(stmts, otherwise)
		return outcome{}
	}
	return j.list(stmts, in)
}

func (j *judge) stmt(s *syntax.Stmt, in []state) outcome {
	if j.overBudget() && j.steps > 3*maxSteps {
		return either(in)
	}
	outerPart, stdin := j.part, j.stdin
	j.part = j.textOf(s)
	if s.Background || s.Coprocess {
		j.unordered++ // for the rest of the script
	}
	var out outcome
	if _, simple := s.Cmd.(*syntax.CallExpr); !simple && len(s.Redirs) == 0 {
		out = j.compound(s.Cmd, in)
	} else {
		out = j.redirected(s, in)
	}
	j.part, j.stdin = outerPart, stdin
	switch {
	case s.Background || s.Coprocess:
		return either(in)
	case s.Negated:
		return outcome{out.failed, out.ok}
	}
	return out
}

func (j *judge) redirected(s *syntax.Stmt, in []state) outcome {
	var out outcome
	stdin := j.stdin
	if j.steps > maxSteps && len(in) > 1 {
		in = []state{agreed(in)}
	}
	before, relinked := j.relinked, j.relinked
	for i, st := range in {
		j.stdin, j.relinked = stdin, slices.Clip(before)
		j.inputs(s.Redirs, st)
		if simple, ok := s.Cmd.(*syntax.CallExpr); ok {
			out = out.or(j.simple(simple, in[i:i+1]))
		} else {
			out = out.or(j.compound(s.Cmd, in[i:i+1]))
		}
		j.outputs(s.Redirs, st)
		relinked = append(relinked, j.relinked[len(before):]...)
	}
	j.relinked = relinked
	if len(s.Redirs) > 0 {
		out.failed = union(out.failed, in) // a failed redirect skips the command
	}
	return out
}

func (j *judge) textOf(s *syntax.Stmt) string {
	start, end := int(s.Pos().Offset()), int(s.End().Offset())
	if s.Semicolon.IsValid() && !s.Background {
		end = int(s.Semicolon.Offset())
	}
	if start > end || end > len(j.source) {
		return j.source
	}
	return j.source[start:end]
}

func (j *judge) overBudget() bool {
	j.steps++
	if j.steps > maxSteps {
		j.askOpaque(ReasonDynamic, "It has too many steps to follow.")
	}
	return j.steps > maxSteps
}

func (j *judge) compound(cmd syntax.Command, in []state) outcome {
	j.stdout = j.stdin.derived()
	switch c := cmd.(type) {
	case nil:
		j.stdout = stream{literal: true}
	case *syntax.BinaryCmd:
		return j.binary(c, in)
	case *syntax.Block:
		return j.list(c.Stmts, in)
	case *syntax.Subshell:
		j.list(c.Stmts, in)
	case *syntax.IfClause:
		return j.conditional(c, in)
	case *syntax.WhileClause:
		return j.repeat(slices.Concat(c.Cond, c.Do), in)
	case *syntax.ForClause:
		return j.loop(c, in)
	case *syntax.CaseClause:
		return j.choice(c, in)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return j.stmt(c.Stmt, in)
		}
	case *syntax.TestClause:
		j.test(c.X, agreed(in))
	case *syntax.DeclClause:
		return either(j.declare(c, in))
	case *syntax.FuncDecl:
		j.function(c, in)
	default:
		j.dynamic("What it computes")
		j.search(cmd, agreed(in))
	}
	return either(in)
}

func (j *judge) binary(c *syntax.BinaryCmd, in []state) outcome {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		j.unordered++
		j.stmt(c.X, in)
		j.stdin = j.stdout
		j.stdin.connected = true
		j.stmt(c.Y, in)
		j.unordered--
		return either(in)
	}
	left := j.stmt(c.X, in)
	written := j.stdout
	var out outcome
	if c.Op == syntax.AndStmt {
		out = j.branch([]*syntax.Stmt{c.Y}, left.ok, in).or(outcome{failed: left.failed})
	} else {
		defer j.enterAlternative()()
		out = j.branch([]*syntax.Stmt{c.Y}, left.failed, in).or(outcome{ok: left.ok})
	}
	j.stdout = j.stdout.plus(written)
	return out
}

func (j *judge) conditional(c *syntax.IfClause, in []state) outcome {
	condition := j.list(c.Cond, in)
	out := j.branch(c.Then, condition.ok, in)
	written := j.stdout
	defer j.enterAlternative()()
	switch {
	case c.Else != nil && len(condition.failed) > 0:
		out = out.or(j.conditional(c.Else, condition.failed))
	case c.Else != nil:
		j.conditional(c.Else, in)
	case len(c.Cond) > 0:
		out = out.or(outcome{ok: condition.failed})
	}
	j.stdout = j.stdout.plus(written)
	return out
}

func (j *judge) enterAlternative() (leave func()) {
	j.alternatives++
	return func() { j.alternatives-- }
}

func (j *judge) choice(c *syntax.CaseClause, in []state) outcome {
	j.literal(c.Word, agreed(in))
	defer j.enterAlternative()()
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			j.literal(pattern, agreed(in))
		}
		in = union(in, j.list(item.Stmts, in).all()) // an item may fall through
	}
	j.stdout = j.stdout.derived()
	return either(in)
}

func (j *judge) function(c *syntax.FuncDecl, in []state) {
	j.dynamic("What a shell function does")
	calls, forks := false, false
	syntax.Walk(c.Body, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			calls = calls || c.Name != nil && len(n.Args) > 0 && n.Args[0].Lit() == c.Name.Value
		case *syntax.Stmt:
			forks = forks || n.Background
		case *syntax.BinaryCmd:
			forks = forks || n.Op == syntax.Pipe
		}
		return true
	})
	if calls && forks {
		j.forbid("It is a fork bomb.")
	}
	j.stmt(c.Body, in)
}

// search judges the commands inside a construct that asks anyway, and returns
// what they write.
func (j *judge) search(node syntax.Node, st state) stream {
	var written stream
	syntax.Walk(node, func(inner syntax.Node) bool {
		s, ok := inner.(*syntax.Stmt)
		if ok {
			j.stmt(s, []state{st})
			written = written.plus(j.stdout)
		}
		return !ok
	})
	return written
}

// test judges [[ ]], where bash evaluates the operands of some operators as
// arithmetic, and so runs any command hidden in an array subscript.
func (j *judge) test(expr syntax.TestExpr, st state) {
	switch e := expr.(type) {
	case *syntax.Word:
		j.literal(e, st)
	case *syntax.ParenTest:
		j.test(e.X, st)
	case *syntax.UnaryTest:
		if e.Op == syntax.TsVarSet || e.Op == syntax.TsRefVar {
			j.dynamic("The variable that it tests")
		}
		j.test(e.X, st)
	case *syntax.BinaryTest:
		arithmetic := slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, e.Op)
		for _, side := range []syntax.TestExpr{e.X, e.Y} {
			if word, ok := side.(*syntax.Word); !ok || !arithmetic {
				j.test(side, st)
			} else if !isNumber(j.literal(word, st)) {
				j.dynamic("The number that it compares")
			}
		}
	}
}
