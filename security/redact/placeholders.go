package redact

import "strings"

// isPlaceholder accepts a value that is a switch, a blank or a reference to the
// secret. Hiding it would only hide how something is configured, and would keep
// its file from being rewritten.
func isPlaceholder(value string) bool {
	if value == "" || strings.HasPrefix(value, markerStart) || all(value, func(c byte) bool { return c == '*' }) || len(value) == 1 && !isAlnum(value[0]) {
		return true
	}
	if word := strings.TrimRight(value, ",;:)"); len(word) <= len("same-origin") {
		switch strings.ToLower(word) {
		case "yes", "no", "true", "false", "on", "off", "null", "(null", "nil", "none", "undefined", "required", "0", "1", "{}", "[]", "%s",
			"str", "string", "include", "omit", "same-origin":
			return true
		}
	}
	switch value[0] {
	case '$':
		return isVariable(value[1:])
	case '{':
		return strings.HasPrefix(value, "{{")
	case '<':
		return strings.HasSuffix(value, ">") || value == "<set"
	case '/':
		return strings.Count(value, "/") > 1 && !holds(value, isUpper) && all(value, func(c byte) bool { return isName(c) || c == '/' })
	case '!': // a YAML tag
		return hasAnyPrefix(value, "!secret ", "!vault ", "!include ", "!env ", "!ENV ", "!Ref ")
	}
	return isLookup(value)
}

// isVariable judges what follows a $. A default, as in ${NAME:-value}, is a secret.
func isVariable(text string) bool {
	if hasAnyPrefix(text, "(", "{{") {
		return true
	}
	braced, ok := strings.CutPrefix(text, "{")
	if !ok {
		return text != "" && all(text, isToken) && !holds(text, isLower) && !isDigit(text[0])
	}
	end := skip(braced, 0, isName)
	rest := strings.TrimPrefix(braced[end:], ":")
	return end > 0 && (rest == "}" || rest == "-}" || strings.HasPrefix(rest, "?") || rest == "" && !holds(braced, isLower))
}

// isLookup recognises source code that fetches a value.
func isLookup(value string) bool {
	if hasAnyPrefix(value, "os.environ", "os.getenv(", "os.Getenv(", "process.env.", "env(", "ENV[") {
		return true
	}
	end := skip(value, 0, func(c byte) bool { return isLetter(c) || c == '_' || c == '.' })
	head, rest := value[:end], strings.TrimRight(value[end:], ",;")
	if hasAnyPrefix(head, "var.", "local.", "self.", "this.", "req.", "request.", "config.", "settings.", "args.") {
		return rest == "" || rest[0] == '['
	}
	// A call with a quoted argument may carry the secret, as a default does.
	return hasAnyPrefix(head, "get", "read", "load", "input", "generate") && strings.HasPrefix(rest, "(") &&
		(head == "getenv" || strings.HasSuffix(rest, ")") && !holds(rest, isQuote))
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
