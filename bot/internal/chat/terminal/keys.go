package terminal

import (
	"strings"
	"unicode/utf8"
)

const (
	keyInterrupt = "\x03"
	keyTab       = "\t"
	keyClear     = "\x0c"
	keyEnter     = "\r"
	pasteStart   = "\x1b[200~"
	pasteEnd     = "\x1b[201~"
	maxSequence  = 16
)

// keySplitter cuts raw input into whole keys, however reads divide it. A
// paste is one key, starting with pasteStart.
type keySplitter struct{ rest string }

func (k *keySplitter) split(input string) (keys []string) {
	k.rest += input
	for k.rest != "" {
		if strings.HasPrefix(k.rest, pasteStart) {
			paste, after, ended := strings.Cut(k.rest, pasteEnd)
			if !ended {
				// Of an oversized paste, keep enough to know that and to see its end.
				if len(k.rest) > 2*maxLine {
					k.rest = k.rest[:maxLine+maxSequence] + k.rest[len(k.rest)-maxSequence:]
				}
				break
			}
			keys, k.rest = append(keys, paste), after
			continue
		}
		length := keyLength(k.rest)
		if length == 0 {
			break
		}
		if key := usualKey(k.rest[:length]); key != "" {
			keys = append(keys, key)
		}
		k.rest = k.rest[length:]
	}
	return keys
}

// keyLength is zero while the first key is incomplete.
func keyLength(input string) int {
	switch {
	case strings.HasPrefix(input, "\r\n"):
		return 2
	case input == "\x1b", !utf8.FullRuneInString(input):
		return 0
	case strings.HasPrefix(input, "\x1b["), strings.HasPrefix(input, "\x1bO"):
		for i := 2; i < len(input); i++ {
			if input[i] >= '@' || input[i] < ' ' || i == maxSequence {
				return i + 1
			}
		}
		return 0
	case strings.HasPrefix(input, "\x1bb"), strings.HasPrefix(input, "\x1bf"), strings.HasPrefix(input, "\x1b\x7f"):
		return 2
	}
	_, length := utf8.DecodeRuneInString(input)
	return length
}

// usualKey returns the spelling of a key that the line editor knows, or "".
func usualKey(key string) string {
	switch key {
	case "\r\n", "\n":
		return keyEnter
	case "\x1b[1~", "\x1b[7~", "\x1b[H", "\x1bOH":
		return "\x01"
	case "\x1b[4~", "\x1b[8~", "\x1b[F", "\x1bOF":
		return "\x05"
	case "\x1b[1;5D", "\x1b[1;3D", "\x1bb":
		return "\x1b[1;3D"
	case "\x1b[1;5C", "\x1b[1;3C", "\x1bf":
		return "\x1b[1;3C"
	case "\x1b\x7f":
		return "\x17"
	case "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1b[3~":
		return "\x1b[" + key[2:]
	}
	if r, _ := utf8.DecodeRuneInString(key); r == '\x1b' || r == utf8.RuneError {
		return ""
	}
	return key
}
