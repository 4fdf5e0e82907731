package classify

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// repeat judges a body that runs any number of times and may stop after any
// statement, until a further round would teach nothing new.
func (j *judge) repeat(body []*syntax.Stmt, in []state) outcome {
	j.unordered++
	defer func() { j.unordered-- }()
	for {
		seen, now := in, in
		for _, s := range body {
			if next := j.stmt(s, now).all(); len(next) > 0 {
				now = next
			}
			seen = union(union(seen, now), j.jumps)
		}
		if len(seen) > 1 {
			seen = []state{agreed(seen)}
		}
		j.stdout = j.stdout.derived()
		settled := len(in) == 1 && !slices.ContainsFunc(seen[0].vars, func(v variable) bool { return !slices.Contains(in[0].vars, v) })
		if settled && seen[0].dir == in[0].dir || j.overBudget() {
			return either(seen)
		}
		in = seen
	}
}

func (j *judge) loop(c *syntax.ForClause, in []state) outcome {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok || c.Select || !iter.InPos.IsValid() {
		j.dynamic("What the loop runs over")
		j.search(c.Loop, agreed(in))
		return j.repeat(c.Do, in)
	}
	j.checkAssignable(iter.Name.Value)
	items := j.words(iter.Items, agreed(in))
	if len(items) == 0 {
		items = []string{unknown}
	}
	written := stream{}
	for _, item := range items {
		round := make([]state, len(in))
		for i, st := range in {
			round[i] = st.with(iter.Name.Value, item)
		}
		if next := union(j.list(c.Do, union(round[:1], round[1:])).all(), j.jumps); len(next) > 0 {
			in = next
		}
		written = written.plus(j.stdout)
		if j.overBudget() {
			break
		}
	}
	j.stdout = written
	return either(in)
}
