package redact

import "strings"

// findHashes hides the password hashes of shadow and htpasswd files.
func (s *scanner) findHashes() {
	done := 0
	for at := range occurrences(s.text, "$") {
		if at < done {
			continue
		}
		scheme := skip(s.upTo(at, 10), at+1, isAlnum)
		if s.at(scheme) != '$' {
			continue
		}
		switch s.text[at+1 : scheme] {
		case "1", "2a", "2b", "2x", "2y", "5", "6", "7", "y", "gy", "P", "apr1", "sha1", "scrypt", "argon2i", "argon2d", "argon2id":
			done = skip(s.text, scheme, func(c byte) bool { return isBase64(c) || oneOf(c, ".$,") })
			if done-scheme >= 12 && !isDigit(s.at(scheme+1)) || done-scheme >= 20 {
				s.hideCertain(at, done, kindHash)
			}
		}
	}
}

// findURLPasswords hides the password in scheme://user:password@host, and in
// the user:password@tcp(host) of MySQL drivers.
func (s *scanner) findURLPasswords() {
	for _, slashes := range [...]string{"://", `:\/\/`} {
		for at := range occurrences(s.text, slashes) {
			s.hideUserInfo(at + len(slashes))
		}
	}
	for _, network := range [...]string{"@tcp(", "@unix("} {
		for at := range occurrences(s.text, network) {
			start := skipBack(s.text, at, func(c byte) bool { return inWord(c) && !oneOf(c, `"'(`) })
			if colon := strings.IndexByte(s.text[start:at], ':'); colon >= 0 && !strings.HasSuffix(s.text[:at], "]") {
				s.hide(start+colon+1, at, kindPassword)
			}
		}
	}
}

func (s *scanner) hideUserInfo(start int) {
	inURL := func(c byte) bool { return inWord(c) && !oneOf(c, `/"<>`) }
	end := skip(s.text, start, inURL)
	user, rest, hasPassword := strings.Cut(s.text[start:end], ":")
	if !hasPassword {
		// A lone user name this long is a token, as in https://TOKEN@host.
		if name, _, ok := strings.Cut(user, "@"); ok && len(name) >= 20 && all(name, isToken) && holds(name, isDigit) {
			s.hide(start, start+len(name), kindToken)
		}
		return
	}
	password := start + len(user) + 1
	if port := skip(rest, 0, isDigit); strings.HasPrefix(user, "[") || port > 0 && (port == len(rest) || oneOf(rest[port], "?,'")) {
		return
	}
	// People leave slashes in passwords unescaped, but never a whole URL.
	for !strings.Contains(s.text[password:end], "@") && s.at(end) == '/' && s.at(end-1) != ':' && end-password < 128 {
		end = skip(s.text, end+1, inURL)
	}
	if at := strings.LastIndexByte(s.text[password:end], '@'); at > 0 && !isPlaceholder(s.text[password:password+at]) {
		s.hide(password, password+at, kindPassword)
	}
}

// findPgpass hides the last field of host:port:database:user:password.
func (s *scanner) findPgpass() {
	for _, port := range [...]string{":5432:", ":6432:", ":*:"} {
		for at := range occurrences(s.text, port) {
			isField := func(c byte) bool { return isName(c) || c == '*' }
			host := skipBack(s.text, at, isField)
			database := skip(s.text, at+len(port), isField)
			user := skip(s.text, database+1, isField)
			if isBreak(s.at(host-1)) && host < at && s.at(database) == ':' && s.at(user) == ':' {
				// Groups and shadow entries have the same start, but more or fewer fields.
				if end := skip(s.text, user+1, inWord); isBreak(s.at(end)) && !strings.Contains(s.text[user+1:end], ":") {
					s.hideValue(user+1, end, kindPassword)
				}
			}
		}
	}
}
