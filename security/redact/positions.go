package redact

import "strings"

// maxAhead bounds the search along a line, which keeps the whole scan linear.
const maxAhead = 200

// byPosition handles the directives, commands and messages in which only its
// place gives a secret away. It returns where to look next, or 0.
func (s *scanner) byPosition(start, end int) int {
	if !isBlank(s.at(end)) {
		return 0
	}
	follows := func(text string) bool { return strings.HasSuffix(s.text[:start], text) }
	switch next := skip(s.text, end, isBlank); s.text[start:end] {
	case "rocommunity", "rwcommunity", "rocommunity6", "rwcommunity6", "insecure-password":
		return s.argument(next, kindPassword)
	case "auth":
		if follows("stats ") {
			return s.afterUser(next, ':')
		}
	case "add_user", "change_password":
		if follows("rabbitmqctl ") {
			return s.argument(s.nextWord(next), kindPassword)
		}
	case "htpasswd":
		return s.htpasswd(next)
	case "echo":
		if line := s.ahead(next); strings.Contains(line, "| chpasswd") || strings.Contains(line, "| sudo chpasswd") {
			return s.afterUser(next, ':')
		}
	case "user", "SETUSER", "setuser": // a Redis ACL
		if !follows("ACL ") && !follows("acl ") && !isBreak(s.at(start-1)) {
			return 0
		}
		if line := s.ahead(next); strings.Contains(line, " on ") && strings.Contains(line, " >") {
			password := next + strings.Index(line, " >") + len(" >")
			return s.hideValue(password, skip(s.text, password, inWord), kindPassword)
		}
	case "temporary", "Unseal", "Recovery": // MySQL's and Vault's first start
		line := s.ahead(next)
		if colon := strings.Index(line, ": "); colon >= 0 && hasAnyPrefix(line, "password is generated for ", "Key") {
			return s.hideValue(next+colon+2, skip(s.text, next+colon+2, inWord), kindPassword)
		}
	}
	return 0
}

// htpasswd hides the last operand of "htpasswd -b FILE USER PASSWORD", where -n drops the file.
func (s *scanner) htpasswd(i int) int {
	var options string
	for limit := i + maxAhead; s.at(i) == '-' && i < limit; i = s.nextWord(i) {
		options += s.text[i:skip(s.upTo(i, maxAhead), i, inWord)]
	}
	if !strings.Contains(options, "b") {
		return 0
	}
	if !strings.Contains(options, "n") {
		i = s.nextWord(i)
	}
	return s.argument(s.nextWord(i), kindPassword)
}

// ahead returns the start of what is left of the line at i.
func (s *scanner) ahead(i int) string { return s.text[i:skip(s.upTo(i, maxAhead), i, inLine)] }

func (s *scanner) nextWord(i int) int { return skip(s.text, skip(s.text, i, inWord), isBlank) }
