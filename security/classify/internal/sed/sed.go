// Package sed reads sed scripts, to tell what they do besides transforming text.
package sed

import (
	"errors"
	"fmt"
	"strings"
)

// Command is one command of a script, without its addresses.
type Command struct {
	Name byte
	// Text is what a, i and c add, the file of r, R, w and W, or the
	// replacement of s.
	Text string
	// Pattern and Flags belong to s. If Flags holds w, File is its file.
	Pattern, Flags, File string
}

// Runs reports whether the command starts a program.
func (c Command) Runs() bool { return c.Name == 'e' || strings.Contains(c.Flags, "e") }

// Parse reads a script as GNU sed does. Whatever another sed might read
// differently, in a way that could hide a command, is an error.
func Parse(script string) ([]Command, error) {
	p := parser{rest: script}
	var commands []Command
	for p.skip(" \t\n;"); p.rest != "" && p.err == nil; p.skip(" \t\n;") {
		p.addresses()
		commands = append(commands, p.command())
	}
	return commands, p.err
}

type parser struct {
	rest string
	err  error
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

// skip passes over any of the characters, and returns them.
func (p *parser) skip(characters string) string {
	before := p.rest
	p.rest = strings.TrimLeft(p.rest, characters)
	return before[:len(before)-len(p.rest)]
}

func (p *parser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() byte {
	if p.rest == "" {
		p.fail(errors.New("it ends too soon"))
		return 0
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

func (p *parser) until(characters string) string {
	end := strings.IndexAny(p.rest, characters)
	if end < 0 {
		end = len(p.rest)
	}
	text := p.rest[:end]
	p.rest = p.rest[end:]
	return text
}

func (p *parser) addresses() {
	p.address()
	if p.skip(" \t"); p.take(",") {
		p.skip(" \t")
		p.address()
	}
	p.skip(" \t!")
}

func (p *parser) address() {
	switch {
	case p.take("/"):
		p.delimited('/', true)
		p.skip("IM")
	case p.take(`\`):
		p.delimited(p.next(), true)
		p.skip("IM")
	case !p.take("$"):
		p.skip("0123456789~+")
	}
}

func (p *parser) command() Command {
	c := Command{Name: p.next()}
	switch c.Name {
	case '{':
		return c
	case '#':
		p.until("\n")
	case 'a', 'i', 'c':
		c.Text = p.text()
	case 'r', 'R', 'w', 'W', 'e':
		p.skip(" \t")
		c.Text = p.until("\n")
	case ':', 'b', 't', 'T':
		p.skip(" \t")
		if label := p.until(" \t\n;}"); strings.ContainsAny(label, `#\`) {
			p.fail(fmt.Errorf("the label %q is not plain", label))
		}
	case 's':
		p.substitution(&c)
	case 'y':
		delimiter := p.next()
		p.delimited(delimiter, false)
		p.delimited(delimiter, false)
	case 'q', 'Q', 'l':
		p.skip(" \t0123456789")
	case '}', '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
	default:
		p.fail(fmt.Errorf("%q is not a known command", c.Name))
	}
	if p.skip(" \t"); p.rest != "" && !strings.ContainsRune("\n;}#", rune(p.rest[0])) {
		p.fail(fmt.Errorf("there is extra text after %q", c.Name))
	}
	return c
}

func (p *parser) substitution(c *Command) {
	delimiter := p.next()
	c.Pattern = p.delimited(delimiter, true)
	c.Text = p.delimited(delimiter, false)
	c.Flags = p.skip("gpiImMe0123456789 \t")
	if p.take("w") {
		p.skip(" \t")
		c.Flags, c.File = c.Flags+"w", p.until("\n")
	}
}

// text reads the argument of a, i or c, up to a newline that is not escaped.
func (p *parser) text() string {
	if p.skip(" \t"); !p.take("\\\n") && p.take(`\`) && strings.HasPrefix(p.rest, `\`) {
		p.fail(errors.New("added text starts with two backslashes"))
	}
	var b strings.Builder
	for p.rest != "" && p.rest[0] != '\n' {
		c := p.next()
		if b.WriteByte(c); c == '\\' && p.rest != "" {
			b.WriteByte(p.next())
		}
	}
	return b.String()
}

// delimited reads up to the delimiter. In a pattern, a bracket expression can
// hold the delimiter.
func (p *parser) delimited(delimiter byte, pattern bool) string {
	if delimiter >= 0x80 || strings.IndexByte("\n\\[]", delimiter) >= 0 {
		p.fail(fmt.Errorf("%q is not a plain delimiter", delimiter))
	}
	var b strings.Builder
	for p.err == nil {
		switch c := p.next(); {
		case c == delimiter:
			return b.String()
		case c == '\n':
			p.fail(errors.New("an expression is not closed"))
		case c == '\\':
			escaped := p.next()
			if escaped != delimiter {
				b.WriteByte(c)
			}
			b.WriteByte(escaped)
		case c == '[' && pattern:
			b.WriteString(p.bracket())
		default:
			b.WriteByte(c)
		}
	}
	return ""
}

func (p *parser) bracket() string {
	start := p.rest
	p.take("^")
	p.take("]")
	for p.err == nil && !p.take("]") {
		if p.take("[:") {
			if p.skip("abcdefghijklmnopqrstuvwxyz"); !p.take(":]") {
				p.fail(errors.New("a character class is not closed"))
			}
		} else if p.take("[.") || p.take("[=") || p.next() == '\n' {
			p.fail(errors.New("a bracket expression is not plain"))
		}
	}
	return "[" + start[:len(start)-len(p.rest)]
}
