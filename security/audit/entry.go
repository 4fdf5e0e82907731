package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Kind says how an action came to run, or why it did not. Any short upper-case
// word will do.
type Kind string

// The kinds that the gate records.
const (
	Safe      Kind = "SAFE"
	Confirmed Kind = "CONFIRMED"
	Blocked   Kind = "BLOCKED"
)

// Mark flags a change that ran without a question.
type Mark string

// The two ways in which a change runs unasked.
const (
	Auto Mark = "auto"
	Yolo Mark = "yolo"
)

// Entry is one line of the log. The caller redacts its text, and keeps file
// contents out of it.
type Entry struct {
	// Time is logged in UTC, to the second. Zero means now.
	Time time.Time
	// Actor says who asked, for example "telegram:123".
	Actor  string
	Mark   Mark
	Kind   Kind
	What   string
	Result string
}

const (
	arrow     = " → "
	chainSign = " #"
	chainLen  = 32
	// A field longer than its bound, once escaped, is cut.
	maxLabel  = 200
	maxWhat   = 8 << 10
	maxResult = 1 << 10
	maxLine   = 16 << 10
)

// String returns the entry as it is logged, without the chain hash.
func (e Entry) String() string {
	actor := escape(e.Actor, "[]", maxLabel)
	if e.Mark != "" {
		actor += " [" + escape(string(e.Mark), "[]", maxLabel) + "]"
	}
	return fmt.Sprintf("[%s] [%s] [%s] %s%s%s", e.Time.UTC().Format(time.DateTime), actor,
		escape(string(e.Kind), "[]", maxLabel), escape(e.What, "→", maxWhat), arrow, escape(e.Result, "→", maxResult))
}

// escape writes backslashes, invisible characters and the field's delimiters as
// Go escapes, so that no text can pose as another field or entry. What is cut
// from a long text is accounted for by its size and digest.
func escape(text, delimiters string, limit int) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		if out.Len() >= limit {
			fmt.Fprintf(&out, "… (%d bytes in all, sha256 %x)", len(text), sha256.Sum256([]byte(text)))
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch char := text[i : i+size]; {
		case strings.Contains(delimiters, char) && r != utf8.RuneError:
			fmt.Fprintf(&out, `\u%04x`, r)
		case r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r):
			quoted := strconv.Quote(char)
			out.WriteString(quoted[1 : len(quoted)-1])
		default:
			out.WriteString(char)
		}
		i += size
	}
	return out.String()
}

func unescape(text string) string {
	if plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`); err == nil {
		return plain
	}
	return text
}

// parseEntry is the inverse of Entry.String.
func parseEntry(text string) (Entry, bool) {
	stamp, rest, _ := strings.Cut(strings.TrimPrefix(text, "["), "] [")
	when, err := time.Parse(time.DateTime, stamp)
	actor, rest, _ := strings.Cut(rest, "] [")
	kind, rest, _ := strings.Cut(rest, "] ")
	what, result, complete := strings.Cut(rest, arrow)
	actor, mark, _ := strings.Cut(actor, " [")
	return Entry{
		Time: when, Actor: unescape(actor), Mark: Mark(unescape(strings.TrimSuffix(mark, "]"))),
		Kind: Kind(unescape(kind)), What: unescape(what), Result: unescape(result),
	}, err == nil && complete
}

// chain returns the hash that ends a line, given the one before it.
func chain(previous, text string) string {
	sum := sha256.Sum256([]byte(previous + "\n" + text))
	return hex.EncodeToString(sum[:chainLen/2])
}

// splitLine separates a line's text from its chain hash.
func splitLine(line string) (text, hash string, ok bool) {
	at := len(line) - chainLen - len(chainSign)
	if at < 0 || !strings.HasPrefix(line[at:], chainSign) {
		return line, "", false
	}
	return line[:at], line[at+len(chainSign):], true
}
