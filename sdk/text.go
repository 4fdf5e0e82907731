package sdk

import "strings"

// Quote makes a value one literal word of a script. A value that starts with
// a dash is still an option to the program, so put "--" before it.
func Quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@+,"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Escape makes text literal within a line of Markdown.
func Escape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\r':
			r = ' '
		case strings.ContainsRune("\\`*_[]<>#|~&!", r):
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// valid keeps stray bytes from failing a whole message: protobuf strings must be UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
