package classify

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// otherDescriptor: a file that is open for reading on an output descriptor can
// be opened again for writing, as /dev/stdout.
const otherDescriptor = "Where a redirect between descriptors leads"

// inputs judges the redirects that a statement reads from.
func (j *judge) inputs(redirects []*syntax.Redirect, st state) {
	for _, r := range redirects {
		if r.N != nil && !isNumber(r.N.Value) {
			j.dynamic("A descriptor kept in a variable")
		}
		var in stream
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = literalStream(j.hereDocument(r, st))
		case syntax.WordHdoc:
			in = literalStream(j.literal(r.Word, st) + "\n")
		case syntax.RdrIn:
			for _, file := range j.words([]*syntax.Word{r.Word}, st) {
				in = stream{file: j.read(st.dir, file), foreign: strings.Contains(file, foreignText), literal: file == "/dev/null"}
				j.checkSocket(file)
			}
		case syntax.DplIn:
			if j.literal(r.Word, st) != "-" {
				j.dynamic(otherDescriptor)
			}
		default:
			continue
		}
		if r.N != nil && r.N.Value != "0" {
			j.dynamic(otherDescriptor)
		}
		j.stdin = in
		j.stdin.connected = true
	}
}

func literalStream(text string) stream {
	return stream{
		text: text, literal: !strings.ContainsAny(text, unknown+guessed),
		foreign: strings.Contains(text, foreignText), marked: strings.Contains(text, redactionMarker),
	}
}

func (j *judge) hereDocument(r *syntax.Redirect, st state) string {
	if r.Hdoc == nil {
		return ""
	}
	text := r.Hdoc.Lit()
	if delimiter := r.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		text = j.quoted(r.Hdoc.Parts, st, "$`\\")
		if start, end := int(r.Hdoc.Pos().Offset()), int(r.Hdoc.End().Offset()); start <= end && end <= len(j.source) && strings.Contains(j.source[start:end], "\\\n") {
			j.askOpaque(ReasonUnknown, "A here-document joins lines with a backslash, which can move its end. Quote its delimiter.")
		}
	}
	if r.Op != syntax.DashHdoc {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strings.TrimLeft(line, "\t"))
	}
	return b.String()
}

// outputs judges the redirects that a statement writes to, once its output is known.
func (j *judge) outputs(redirects []*syntax.Redirect, st state) {
	for _, r := range redirects {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.RdrIn, syntax.DplIn:
			continue
		}
		for _, file := range j.words([]*syntax.Word{r.Word}, st) {
			duplicates := r.Op == syntax.DplOut && (file == "-" || isNumber(strings.TrimSuffix(file, "-")))
			if duplicates && !listed("1 2 -", file) {
				j.dynamic(otherDescriptor)
			}
			if duplicates || j.checkSocket(file) {
				continue
			}
			content := j.stdout
			if r.N != nil && r.N.Value != "1" || r.Op == syntax.RdrInOut || len(redirects) > 1 && !onlyOutput(r, redirects) {
				content = content.derived()
			}
			j.write(st.dir, file, change{content: content, appends: r.Op == syntax.AppOut || r.Op == syntax.AppAll})
			if r.Op == syntax.RdrInOut {
				j.read(st.dir, file)
			}
		}
	}
}

// onlyOutput reports whether no other redirect could take standard output.
func onlyOutput(r *syntax.Redirect, redirects []*syntax.Redirect) bool {
	for _, other := range redirects {
		input := other.Op == syntax.Hdoc || other.Op == syntax.DashHdoc || other.Op == syntax.WordHdoc || other.Op == syntax.RdrIn
		if other != r && !input && (other.N == nil || other.N.Value == "1") {
			return false
		}
	}
	return true
}

// checkSocket asks about the names that make bash open a connection.
func (j *judge) checkSocket(file string) bool {
	socket := begins(file, "/dev/tcp/ /dev/udp/")
	if socket {
		j.ask(ReasonEgress)
	}
	return socket
}
