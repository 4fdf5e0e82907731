package redact

import "strings"

// afterKeyword handles the words that mark a secret only in one setting: HTTP
// headers, signed URLs, registry logins and SQL. It returns where to look
// next, or 0.
func (s *scanner) afterKeyword(start, end int) int {
	word := s.text[start:end]
	is := func(keyword string) bool { return len(word) == len(keyword) && strings.EqualFold(word, keyword) }
	switch before := s.at(start - 1); {
	case (before == '?' || before == '&') && s.at(end) == '=':
		if is("key") || is("sig") || is("signature") || is("auth") || is("pwd") || is("X-Amz-Signature") || is("X-Goog-Signature") {
			return s.assigned(name{label{kind: kindSecret}, start, end}, end+1)
		}
	case before == ';' && is("pwd") && s.at(end) == '=':
		return s.assigned(name{label{kind: kindPassword}, start, end}, end+1)
	case word == "pwd":
		// MongoDB's name for a password; elsewhere, a directory.
		value := skip(s.text, skip(s.upTo(end, 1), end, isQuote)+1, isBlank)
		if strings.Contains(s.upTo(end, 2)[end:], ":") && isQuote(s.at(value)) && s.at(value+1) != '/' {
			return s.quotedValue(value, kindPassword)
		}
	case is("authorization") || is("proxy-authorization") || is("http_authorization"):
		return s.authorization(end)
	case is("cookie") || is("set-cookie"):
		return s.cookie(end)
	case is("bearer") && s.at(end) == ' ':
		stop := skip(s.text, end+1, isCredential)
		if token := s.text[end+1 : stop]; len(token) >= 20 || len(token) >= 8 && holds(token, isDigit) {
			return s.hideValue(end+1, stop, kindToken)
		}
	case word == "auth" && before == '"', word == "_auth":
		value := skip(s.text, end, func(c byte) bool { return oneOf(c, `":= `) })
		if stop := skip(s.text, value, isBase64); stop-value >= 12 && strings.ContainsAny(s.text[end:value], ":=") {
			return s.hideValue(value, stop, kindPassword)
		}
	case is("identified"):
		ahead := s.upTo(end, 48)
		quote := skip(ahead, end, func(c byte) bool { return isToken(c) || c == ' ' })
		if isQuote(s.at(quote)) && strings.HasSuffix(strings.ToUpper(ahead[end:quote]), " BY ") {
			return s.quotedValue(quote, kindPassword)
		}
	}
	return 0
}

func isCredential(c byte) bool { return isBase64(c) || isName(c) || c == '~' }

// headerValue finds the value of the header whose name ends at i, in raw HTTP,
// JSON, a proxy's directive or a quoted argument.
func (s *scanner) headerValue(i int) (start int, ok bool) {
	start = skip(s.text, i, func(c byte) bool { return oneOf(c, "\"'\\:=>[ \t") })
	return start, strings.ContainsAny(s.text[i:start], `:="`) && !strings.HasPrefix(s.text[start-1:], markerStart)
}

func (s *scanner) cookie(i int) int {
	start, ok := s.headerValue(i)
	if !ok || s.at(skip(s.text, start, isName)) != '=' {
		return 0
	}
	return s.hideValue(start, skip(s.text, start, func(c byte) bool { return inLine(c) && !oneOf(c, `"'\`) }), "cookie")
}

// authorization hides the credential and keeps the scheme.
func (s *scanner) authorization(i int) int {
	start, ok := s.headerValue(i)
	if !ok {
		return 0
	}
	end := skip(s.text, start, isCredential)
	switch strings.ToLower(s.text[start:end]) {
	case "bearer", "basic", "token", "bot", "apikey", "api-key", "negotiate", "ntlm", "oauth", "key":
		value := skip(s.text, end, isBlank)
		return s.hideValue(value, skip(s.text, value, func(c byte) bool { return isCredential(c) || c == ':' || c == '|' }), kindToken)
	case "digest", "aws4-hmac-sha256":
		return s.restOfLine(skip(s.text, end, isBlank), kindToken)
	}
	if end-start >= 8 && holds(s.text[start:end], isDigit) {
		return s.hideValue(start, end, kindToken)
	}
	return end
}

// passwordOption returns the option by which a program takes a password.
func passwordOption(program string) string {
	switch program {
	case "mysql", "mysqldump", "mysqladmin", "mysqlcheck", "mysqlimport", "mariadb", "mariadb-dump", "mariadb-admin",
		"sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "login":
		return "-p"
	case "redis-cli", "valkey-cli":
		return "-a"
	case "ldapsearch", "ldapadd", "ldapmodify":
		return "-w"
	case "sqlcmd", "mosquitto_pub", "mosquitto_sub", "ipmitool":
		return "-P"
	case "curl":
		return "-u"
	case "smbclient", "rpcclient":
		return "-U"
	}
	return ""
}

// clientOption hides the value of the option from start to end if it is the
// program's password. It returns where to look next, or 0.
func (s *scanner) clientOption(program string, start, end int) int {
	option, word := passwordOption(program), s.text[start:end]
	value := start + len(option)
	switch {
	case !isSpace(s.at(start - 1)):
		return 0
	case program == "curl" && (word == "--user" || word == "--proxy-user"):
		value = end + 1
	case !strings.HasPrefix(word, option):
		return 0
	case isBlank(s.at(value)):
		if strings.HasPrefix(program, "mysql") || strings.HasPrefix(program, "mariadb") {
			return 0 // it prompts, and the next word is the database
		}
		value = skip(s.text, value, isBlank)
	}
	switch option {
	case "-u":
		return s.afterUser(value, ':')
	case "-U":
		return s.afterUser(value, '%')
	}
	return s.argument(value, kindPassword)
}

// afterUser hides the password in the word at i, where a separator joins it to a user's name.
func (s *scanner) afterUser(i int, separator byte) int {
	join := skip(s.text, i, func(c byte) bool { return inWord(c) && c != separator })
	switch {
	case s.at(join) != separator:
		return 0
	case isQuote(s.at(i)):
		return s.hideValue(join+1, s.closingQuote(join, s.at(i)), kindPassword)
	}
	return s.argument(join+1, kindPassword)
}
