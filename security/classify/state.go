package classify

import "slices"

// unknown stands, within a word or as a directory, for text that is only known
// at run time. No script can contain it.
const unknown = "\x00"

// maxStates is how many ways through a script are told apart.
const maxStates = 8

// state is one possible condition of the shell. It is never changed in place.
type state struct {
	dir  string
	vars []variable
}

type variable struct{ name, value string }

func (s state) lookup(name string) (string, bool) {
	for _, v := range s.vars {
		if v.name == name {
			return v.value, true
		}
	}
	return "", false
}

func (s state) with(name, value string) state {
	s.vars = append(slices.DeleteFunc(slices.Clone(s.vars), func(v variable) bool { return v.name == name }), variable{name, value})
	return s
}

func (s state) equal(other state) bool { return s.dir == other.dir && slices.Equal(s.vars, other.vars) }

// union joins two sets of states. When there are too many, they collapse into
// one that knows only what all of them agree on.
func union(a, b []state) []state {
	if len(a) == 0 {
		return b
	}
	for _, s := range b {
		if !slices.ContainsFunc(a, s.equal) {
			a = append(slices.Clip(a), s)
		}
	}
	if len(a) > maxStates {
		return []state{agreed(a)}
	}
	return a
}

func agreed(states []state) state {
	common := states[0]
	for _, s := range states[1:] {
		if s.dir != common.dir {
			common.dir = unknown
		}
		for _, v := range slices.Concat(common.vars, s.vars) {
			if !slices.Contains(s.vars, v) || !slices.Contains(common.vars, v) {
				common = common.with(v.name, unknown)
			}
		}
	}
	return common
}

// outcome holds the states after a command, by its exit status.
type outcome struct{ ok, failed []state }

func either(states []state) outcome { return outcome{states, states} }

func (o outcome) all() []state { return union(o.ok, o.failed) }

func (o outcome) or(other outcome) outcome {
	return outcome{union(o.ok, other.ok), union(o.failed, other.failed)}
}

// stream is what is known about the bytes in a pipe.
type stream struct {
	// text is the whole content, when literal is set.
	text    string
	literal bool
	// file is set when the content is exactly that file's.
	file string
	// foreign means that it was downloaded or decoded.
	foreign bool
	// marked means that it may hold the redaction marker.
	marked bool
	// names means that it lists files, none of them a known secret.
	names bool
	// nearSecrets means that those files are settings, some of which hold credentials.
	nearSecrets bool
	// connected means that a pipe or redirect supplies it.
	connected bool
}

// derived is what a filter makes of the stream.
func (s stream) derived() stream {
	return stream{foreign: s.foreign, marked: s.marked, nearSecrets: s.nearSecrets}
}

func (s stream) plus(other stream) stream {
	return stream{foreign: s.foreign || other.foreign, marked: s.marked || other.marked}
}
