package inventory

import (
	"iter"
	"strings"
)

// maxNesting bounds the blocks within blocks, and the includes within includes.
const maxNesting = 16

// directive is a statement of nginx's or Caddy's settings, with its block.
type directive struct {
	words []string
	file  string
	block []directive
}

func (d directive) name() string { return d.word(0) }

func (d directive) word(i int) string {
	if i >= len(d.words) {
		return ""
	}
	return d.words[i]
}

// named yields the directives with that name.
func named(block []directive, name string) iter.Seq[directive] {
	return func(yield func(directive) bool) {
		for _, d := range block {
			if d.name() == name && !yield(d) {
				return
			}
		}
	}
}

// directiveParser reads braces-and-words settings. It never fails: a site is
// worth watching most when its settings are broken.
type directiveParser struct {
	rest, file string
	// end closes a statement: ';' for nginx, a newline for Caddy.
	end byte
}

func parseDirectives(text, file string, end byte) []directive {
	p := directiveParser{rest: text, file: file, end: end}
	var all []directive
	for p.rest != "" {
		all = append(all, p.block(0)...)
	}
	return all
}

func (p *directiveParser) block(depth int) (block []directive) {
	current := directive{file: p.file}
	flush := func() {
		if len(current.words) > 0 || len(current.block) > 0 {
			block = append(block, current)
		}
		current = directive{file: p.file}
	}
	for p.rest != "" {
		switch c := p.rest[0]; {
		case c == p.end:
			p.rest = p.rest[1:]
			// In a Caddyfile, a list of addresses goes on after a comma.
			if n := len(current.words); n == 0 || c == ';' || !strings.HasSuffix(current.words[n-1], ",") {
				flush()
			}
		case isSpace(c):
			p.rest = p.rest[1:]
		case c == '#':
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.rest = p.rest[len(comment):]
		case c == '{' && (p.end == ';' || len(p.rest) == 1 || isSpace(p.rest[1])):
			if p.rest = p.rest[1:]; depth < maxNesting {
				current.block = p.block(depth + 1)
			}
			flush()
		case c == '}':
			p.rest = p.rest[1:]
			flush()
			return block
		default:
			current.words = append(current.words, p.word())
		}
	}
	flush()
	return block
}

func (p *directiveParser) word() string {
	text := p.rest
	if quote := text[0]; quote == '"' || quote == '\'' && p.end == ';' || quote == '`' && p.end != ';' {
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case quote:
				p.rest = text[i+1:]
				return text[1:i]
			}
		}
	}
	i := 1
	for i < len(text) && !isSpace(text[i]) && text[i] != p.end && (p.end != ';' || text[i] != '{' || text[i-1] == '$') {
		i++
	}
	p.rest = text[i:]
	return text[:i]
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
