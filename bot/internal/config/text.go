package config

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/encoding/unicode"
)

const (
	maxFileSize = 1 << 20
	curlyQuotes = "“”„‘’‚«»"
	curlyAdvice = `this line has curly quotes, as word processors write them; use straight ones (")`
)

// readText returns a file as UTF-8 with plain newlines, however an editor saved it.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", unreadable(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return "", unreadable(path, err)
	}
	if len(data) > maxFileSize {
		return "", &Error{File: path, Problem: "the file is over 1 MiB; is it the right one?"}
	}
	if order, wide := utf16Order(data); wide {
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", unreadable(path, err)
		}
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(data), "\ufeff"))
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) {
			return "", &Error{File: path, Line: i + 1, Problem: "this line is not UTF-8; save the file as UTF-8"}
		}
	}
	return text, nil
}

func utf16Order(data []byte) (order unicode.Endianness, wide bool) {
	if len(data) < 2 {
		return order, false
	}
	if bytes.HasPrefix(data, []byte{0xfe, 0xff}) || data[0] == 0 {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, bytes.HasPrefix(data, []byte{0xff, 0xfe}) || data[1] == 0
}

func unreadable(path string, err error) *Error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	advice := "check the path"
	if errors.Is(err, fs.ErrPermission) {
		advice = "run Pipe as the file's owner, or name another config with --config"
	}
	return &Error{File: path, Problem: err.Error() + "; " + advice, cause: err}
}

// syntaxError rewords the parser's complaint, which can quote a secret and
// seldom names the usual causes.
func syntaxError(path, text string, err error) *Error {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return &Error{File: path, Problem: err.Error()}
	}
	// The parser's own line number is one too high when a newline is the culprit.
	before := text[:min(parseErr.Position.Start, len(text))]
	number := strings.Count(before, "\n")
	line := strings.Split(text, "\n")[number]
	name, value, assigns := strings.Cut(line, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)

	mistake := &Error{File: path, Line: number + 1, Problem: parseErr.Message}
	if assigns && isVariableName(name) {
		mistake.Key = name
		if strings.HasSuffix(parseErr.LastKey, "."+name) {
			mistake.Key = parseErr.LastKey
		}
	}
	switch {
	case strings.Contains(parseErr.Message, "already been defined"):
		mistake.Problem += " Keep only one of the two."
	case strings.ContainsAny(line, curlyQuotes):
		mistake.Problem = curlyAdvice
	case strings.ContainsAny(line, "\u00a0\u200b\u202f\ufeff"):
		mistake.Problem = "this line has an invisible or non-breaking space, as pasted text often does; type it again"
	case assigns && (value == "" || value[0] == '#'):
		mistake.Problem = `the value is missing; write "" for none`
	case assigns && !strings.ContainsAny(value[:1], `"'[{`):
		mistake.Problem = `put text in double quotes, and write true, false and numbers plainly, in lower case`
	case strings.HasPrefix(line, "```"):
		mistake.Problem = "this line is a Markdown fence, copied along with the settings; remove it"
	case !assigns && strings.Contains(line, ": "):
		mistake.Problem = `write a setting as key = "value"`
	}
	return mistake
}
