package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Secret is a setting that hides itself when printed, logged or encoded.
type Secret string

// Reveal returns the value.
func (s Secret) Reveal() string { return string(s) }

func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return "[REDACTED]"
}

func (s Secret) GoString() string             { return s.String() }
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// secret expands a secret setting and remembers it for the redactor. If a
// variable is unset, the whole secret is empty.
func (d *decoder) secret(key, text string) Secret {
	text = strings.TrimSpace(text)
	if name, bare := strings.CutPrefix(text, "$"); bare && isVariableName(name) && name == strings.ToUpper(name) {
		text = "${" + name + "}"
	}
	if strings.ContainsAny(text, curlyQuotes) {
		d.fail(key, "the value has curly quotes in it; remove them")
	}
	expanded, values, ok := d.expand(key, text)
	if !ok {
		return ""
	}
	d.secrets = append(append(d.secrets, values...), expanded)
	return Secret(expanded)
}

// expand replaces each ${NAME} and also returns the values it put in. It
// records an unset variable under the key.
func (d *decoder) expand(key, text string) (expanded string, values []string, ok bool) {
	for {
		before, rest, found := strings.Cut(text, "${")
		expanded += before
		if !found {
			return expanded, values, true
		}
		name, after, closed := strings.Cut(rest, "}")
		if !closed || !isVariableName(name) {
			d.fail(key, "write a variable as ${NAME}, with only letters, digits and _ in the name")
			return "", nil, false
		}
		value := d.env.get(name)
		if value == "" {
			d.unset[key] = name
			return "", nil, false
		}
		expanded, values, text = expanded+value, append(values, value), after
	}
}

// explain settles a variable that the key found unset, with a hint if the
// part that is now off seems wanted.
func (d *decoder) explain(key, part string, wanted bool) {
	if name, unset := d.unset[key]; unset && wanted {
		d.hints = append(d.hints, fmt.Sprintf("%s is off: set %s in the environment or in %s.", part, name, d.env.path))
	}
	delete(d.unset, key)
}

func isVariableName(name string) bool {
	return name != "" && !unicode.IsDigit(rune(name[0])) && !strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// soundsSecret reports whether a name ends like api_key or DB_PASSWORD.
func soundsSecret(name string) bool {
	last := strings.ToLower(name[strings.LastIndexAny(name, "_-")+1:])
	return slices.Contains([]string{"key", "apikey", "token", "secret", "password", "passwd", "pass"}, last)
}
