// Package awk reads awk programs, to tell whether they only print.
package awk

import (
	"errors"
	"fmt"
	"strings"
)

// ErrEnvironment is returned for a program that reads the environment.
var ErrEnvironment = errors.New("it reads the environment")

// Check returns nil if the program can do nothing but read the files on its
// command line and print. Otherwise, or if awks could disagree about what is
// code and what is a string or a pattern, it says why not.
func Check(program string) error {
	s := scanner{rest: program}
	for s.rest != "" {
		if err := s.token(); err != nil {
			return err
		}
	}
	return nil
}

// slash is what a "/" would mean after the last token.
type slash uint8

const (
	opensPattern slash = iota
	divides
	ambiguous
)

type scanner struct {
	rest  string
	slash slash
	word  string
	// parentheses holds, for each open one, whether it began an if, while or for.
	parentheses []bool
	// printing is set within a print statement, which began at printDepth.
	printing   bool
	printDepth int
}

func (s *scanner) token() error {
	c := s.rest[0]
	switch {
	case c == ' ' || c == '\t':
		s.rest = s.rest[1:]
	case c == '#':
		s.rest = s.rest[strings.IndexByte(s.rest+"\n", '\n'):]
	case strings.HasPrefix(s.rest, "\\\n"):
		if s.rest = s.rest[2:]; s.rest != "" && isWordByte(s.rest[0]) && s.word != "" {
			return errors.New("a backslash joins two words")
		}
	case c == '"':
		return s.text()
	case c == '/' && s.slash == ambiguous:
		return errors.New("a / could divide or open a pattern")
	case c == '/' && s.slash == opensPattern:
		return s.pattern()
	case isWordByte(c):
		return s.name()
	default:
		return s.operator()
	}
	return nil
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func (s *scanner) name() error {
	end := 0
	number := s.rest[0] >= '0' && s.rest[0] <= '9'
	for end < len(s.rest) && (isWordByte(s.rest[end]) || number && s.rest[end] == '.') {
		end++
	}
	s.word, s.rest, s.slash = s.rest[:end], s.rest[end:], divides
	if number {
		// 1system is a number and then a name.
		if strings.Trim(s.word, "0123456789.eE") != "" {
			return fmt.Errorf("%s is not a plain number", s.word)
		}
		return nil
	}
	switch s.word {
	case "ENVIRON":
		return ErrEnvironment
	case "system", "getline", "ARGV", "ARGC", "SYMTAB", "extension":
		return fmt.Errorf("it uses %s", s.word)
	case "print", "printf":
		s.printing, s.printDepth, s.slash = true, len(s.parentheses), opensPattern
	case "return", "else", "do", "exit":
		s.slash = opensPattern
	case "length", "case", "in", "next", "nextfile", "break", "continue", "delete", "BEGIN", "END", "default":
		s.slash = ambiguous
	}
	return nil
}

func (s *scanner) operator() error {
	c, word, before := s.rest[0], s.word, s.slash
	s.rest, s.word, s.slash = s.rest[1:], "", opensPattern
	doubled := strings.HasPrefix(s.rest, string(c))
	switch c {
	case '(':
		s.parentheses = append(s.parentheses, word == "if" || word == "while" || word == "for" || word == "switch")
	case ')':
		last := len(s.parentheses) - 1
		if last < 0 {
			return errors.New("a parenthesis is not opened")
		}
		if s.slash = divides; s.parentheses[last] {
			s.slash = ambiguous
		}
		s.parentheses = s.parentheses[:last]
	case ']', '.':
		s.slash = divides
	case '$':
		s.slash = ambiguous
	case '+', '-':
		if doubled {
			s.rest, s.slash = s.rest[1:], ambiguous
		}
	case '|':
		if !doubled {
			return errors.New("it pipes to or from a command")
		}
		s.rest = s.rest[1:]
	case '>':
		return s.greater()
	case ';', '}':
		s.printing = s.printing && len(s.parentheses) > s.printDepth
	case '\n':
		s.printing = s.printing && (before == opensPattern || len(s.parentheses) > s.printDepth)
	case '{', '[', ',', '=', '<', '!', '~', '&', '*', '/', '%', '^', '?', ':':
	default:
		return fmt.Errorf("it holds %q outside a string", c)
	}
	return nil
}

// greater tells a comparison from a redirect.
func (s *scanner) greater() error {
	if !s.printing || len(s.parentheses) > s.printDepth {
		return nil
	}
	for _, stream := range []string{`"/dev/stderr"`, `"/dev/stdout"`} {
		rest, ok := strings.CutPrefix(strings.TrimLeft(s.rest, "> "), stream)
		if rest = strings.TrimLeft(rest, " "); ok && rest != "" && strings.IndexByte(";}\n", rest[0]) >= 0 {
			s.rest, s.slash = rest, divides
			return nil
		}
	}
	return errors.New("it prints to a file")
}

func (s *scanner) text() error {
	for i := 1; i < len(s.rest) && s.rest[i] != '\n'; i++ {
		switch s.rest[i] {
		case '\\':
			i++
		case '"':
			s.rest, s.word, s.slash = s.rest[i+1:], "", divides
			return nil
		}
	}
	return errors.New("a string is not closed")
}

// pattern skips /.../. Some awks end it at a slash within brackets, and some
// do not, so then it may hold nothing that would matter as code.
func (s *scanner) pattern() error {
	bracket, disputed := -1, false
	for i := 1; i < len(s.rest) && s.rest[i] != '\n'; i++ {
		switch c := s.rest[i]; {
		case c == '\\':
			i++
		case c == '[' && bracket < 0:
			bracket = i
		case c == '[' && strings.HasPrefix(s.rest[i:], "[:") && strings.Contains(s.rest[i:], ":]"):
			name, _, _ := strings.Cut(s.rest[i+2:], ":]")
			if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") != "" {
				return errors.New("a character class is not plain")
			}
			i += len(name) + 3
		case c == '[' && strings.Contains(strings.SplitN(s.rest[i:], "/", 2)[0], "]") && !strings.HasPrefix(s.rest[i:], "[]"):
			return errors.New("brackets are nested in a pattern")
		case c == ']' && bracket >= 0 && s.rest[bracket:i] != "[" && s.rest[bracket:i] != "[^":
			bracket = -1
		case c == '/' && bracket >= 0:
			disputed = true
		case c == '/':
			if disputed && (strings.ContainsAny(s.rest[:i], `"(|>#{;`) || strings.Contains(s.rest[:i], "getline")) {
				return errors.New("awks disagree on where a pattern ends")
			}
			s.rest, s.word, s.slash = s.rest[i+1:], "", divides
			return nil
		}
	}
	return errors.New("a pattern is not closed")
}
