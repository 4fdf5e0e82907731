package redact

import "strings"

// maxName bounds the work spent on one label; only its end matters.
const maxName = 96

// label is what a name such as DB_PASSWORD or apiKey says about its value.
type label struct {
	// kind is empty for a name that labels no secret.
	kind string
	// compound is set for a name of several words, which prose never has.
	compound bool
}

// readLabel splits a name into words. One that names a secret makes it a label,
// unless a later one shows that the value is only about the secret.
func readLabel(name string) label {
	name = name[max(0, len(name)-maxName):]
	var lower [maxName]byte
	for i := range len(name) {
		lower[i] = name[i] | 0x20
	}
	var found label
	var previous []byte
	for i := 0; i < len(name); {
		end := wordEnd(name, i)
		if end == i {
			i++
			continue
		}
		word := lower[i:end]
		if kind := secretWord(string(previous), string(word)); kind != "" {
			found.kind = kind
		} else if found.kind != "" && describesSecret(string(word)) {
			found.kind = ""
		}
		found.compound = previous != nil
		previous, i = word, end
	}
	switch {
	case name == "Pwd":
		found.kind = kindPassword
	case found.kind == "" && isKeyVariable(name):
		found.kind = kindSecret
	}
	return found
}

// isKeyVariable accepts an environment variable such as MAILGUN_KEY. In other
// spellings, most names that end in "key" are not secrets.
func isKeyVariable(name string) bool {
	owner, ok := strings.CutSuffix(name, "_KEY")
	if !ok || holds(owner, isLower) {
		return false
	}
	switch owner[strings.LastIndexByte(owner, '_')+1:] {
	case "PUBLIC", "PUB", "PUBLISHABLE", "SITE", "GPG", "PGP", "HOST", "PRIMARY", "FOREIGN", "PARTITION", "SORT", "CACHE", "ROUTING":
		return false
	}
	return true
}

// wordEnd finds the end of a word in snake_case, camelCase or APIKey.
func wordEnd(name string, start int) int {
	upper := skip(name, start, isUpper)
	if upper-start > 1 && upper < len(name) && isLower(name[upper]) {
		return upper - 1
	}
	return skip(name, upper, isLower)
}

func secretWord(previous, word string) string {
	switch word {
	case "pass":
		switch previous {
		case "proxy", "fastcgi", "uwsgi", "scgi", "grpc", "memcached", "first", "second", "single", "last":
			return ""
		}
		return kindPassword
	case "pwd", "pw":
		if previous == "" {
			return ""
		}
		return kindPassword
	case "passwd", "passphrase", "passcode", "requirepass", "masterauth", "rootpw", "bindpw",
		"dbpass", "dbpasswd", "sshpass", "storepass", "keypass":
		return kindPassword
	case "apikey", "secretkey", "accesskey", "privatekey", "authkey", "presharedkey", "psk", "credentials":
		return kindSecret
	case "credential":
		if previous != "load" && previous != "import" && previous != "condition" { // systemd names one with these
			return kindSecret
		}
	case "salt":
		if previous != "" {
			return kindSecret
		}
	case "key":
		switch previous {
		case "api", "access", "secret", "private", "auth", "app", "encryption", "signing", "master", "license",
			"preshared", "shared", "account", "client", "session", "hmac", "jwt", "nonce", "in", "admin", "subscription", "role":
			return kindSecret
		}
	case "token":
		if previous == "page" || previous == "continuation" { // a place in a list of results
			return ""
		}
	case "authtok":
		return kindPassword
	case "secret":
		if previous == "existing" || previous == "pull" { // Helm charts name one with these
			return ""
		}
	case "nopassword":
		return ""
	}
	switch {
	case strings.HasSuffix(word, "password"):
		return kindPassword
	case strings.HasSuffix(word, "secret"):
		return kindSecret
	case strings.HasSuffix(word, "token"):
		return kindToken
	}
	return ""
}

// describesSecret lists the words that make a name a setting or a file.
func describesSecret(word string) bool {
	switch word {
	case "file", "files", "filename", "path", "dir", "directory", "url", "uri", "endpoint", "host", "port", "name", "names",
		"id", "ref", "arn", "type", "format", "method", "mode", "provider", "source", "store", "backend", "driver", "helper",
		"command", "cmd", "program", "stdin", "fd", "env", "var", "header", "field", "prefix", "prompt", "user", "username",
		"authentication", "auth", "encryption", "algorithm", "policy", "required", "enabled", "enable", "disabled", "check",
		"length", "len", "size", "min", "max", "count", "limit", "rate", "usage", "total", "bucket", "rounds", "history",
		"age", "days", "ttl", "timeout", "lifetime", "expiry", "expire", "expires", "expired", "expiration", "interval",
		"time", "at", "date", "reset", "change", "changed", "rotation", "version", "status", "error", "errors", "through",
		"hasher", "hashers", "scheme", "map", "maps", "tries", "retries", "attempts", "complexity", "strength", "validators", "cost",
		"service", "socket", "txt", "json", "yaml", "yml", "toml", "conf", "log", "go", "py", "js", "ts", "php", "rb",
		"sh", "html", "md", "so":
		return true
	}
	return false
}
